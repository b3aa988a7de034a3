"""Agreeing on a contract before a feature's first round. Each proposal is kept as it is made."""

from dataclasses import asdict, replace

from reviews import limits
from reviews.agents import providers
from reviews.agents.session import Session
from reviews.git.change import Change
from reviews.models import Charge, Contract, Feature, Mode
from reviews.workflow.jobs.lease import Lease
from reviews.workflow.rounds.budget import DatabaseMeter


def is_due(feature: Feature) -> bool:
    """Return whether a contract has to be agreed before the feature's next round."""
    project = feature.project
    mode = (feature.run and feature.run.mode) or project.mode
    has_judge = not providers.unavailable_reason(project.rubric.model)
    # Work that began without a contract goes on without one.
    is_in_time = feature.current is None or feature.contracts.exists()
    is_wanted = mode == Mode.CONTRACTS and project.builds_with_model and has_judge and is_in_time
    return is_wanted and Contract.of(feature) is None


def agree(lease: Lease, feature: Feature, base: Change, builder: Session) -> None:
    from reviews.agents import contract, reading  # Bring in pydantic.

    meter = DatabaseMeter(lease, Charge.Role.JUDGE, feature.next_round_number)
    judge = replace(builder, model=feature.project.rubric.model, meter=meter)
    tried = list(Contract.proposed_for(feature))
    while not (tried and tried[-1].is_frozen):
        last = (tried[-1].terms, tried[-1].objection) if tried else None
        terms = contract.propose(replace(builder), reading.Reading(base), feature.text, last)
        objection = contract.assess(replace(judge), reading.Reading(base), feature.text, terms)
        with lease.write():
            # The last proposal stands even if it is not accepted, since it can only add lines.
            is_last = len(tried) + 1 >= limits.CONTRACT_TRIES
            made = feature.contracts.create(
                asked=feature.text.key,
                frozen_terms=asdict(terms),
                objection=objection,
                is_frozen=is_last or not objection,
            )
        tried.append(made)
