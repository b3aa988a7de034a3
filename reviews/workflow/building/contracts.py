"""Agreeing on a contract before a feature's first round. Each proposal is kept as it is made."""

from dataclasses import asdict, replace

from reviews import limits
from reviews.agents import providers
from reviews.agents.service.request import Unsupported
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


def agree(lease: Lease, feature: Feature, base: Change, target: str, builder: Session) -> None:
    from reviews.agents.contract import Negotiation, Proposal  # Brings in pydantic.

    project = feature.project
    negotiation = Negotiation(base, target, feature.text, lease.job.project.plan_path)
    meter = DatabaseMeter(lease, Charge.Role.JUDGE, feature.next_round_number)
    judge = replace(
        builder,
        model=project.rubric.model,
        meter=meter,
        reply=project.judge_reply,
        unsupported=Unsupported(),
    )
    tried = list(Contract.proposed_for(feature))
    while not (tried and tried[-1].is_frozen):
        last = Proposal(tried[-1].terms, tried[-1].learned, tried[-1].objection) if tried else None
        proposal = negotiation.assess(replace(judge), negotiation.propose(replace(builder), last))
        with lease.write():
            # The last proposal stands even if it is not accepted, since it can only add lines.
            is_last = len(tried) + 1 >= limits.CONTRACT_TRIES
            made = feature.contracts.create(
                asked=feature.text.key,
                frozen_terms=asdict(proposal.terms),
                learned=proposal.learned,
                objection=proposal.objection,
                is_frozen=is_last or not proposal.objection,
            )
        tried.append(made)
