from django.urls import URLPattern, URLResolver, include, path

from reviews.views import (
    access,
    activity,
    decisions,
    diffs,
    features,
    handover,
    inbox,
    projects,
    review,
    rubrics,
    settings,
)

Routes = list[URLPattern | URLResolver]

of_round: Routes = [
    path("", review.round, name="round"),
    path("diff/", diffs.diff, name="diff"),
    path("files/<slug:key>/", diffs.rows, name="rows"),
    path("files/<slug:key>/context/", diffs.context, name="context"),
    path("files/<slug:key>/old/", diffs.image, {"side": "old"}, name="old-image"),
    path("files/<slug:key>/new/", diffs.image, {"side": "new"}, name="new-image"),
    path("files/<slug:key>/viewed/", diffs.viewed, name="viewed"),
    path("feedback/", handover.feedback_text, name="feedback"),
    path("drop/", decisions.drop_part, name="drop"),
    path("go-on/", decisions.go_on, name="go-on"),
    path("merge-when-it-passes/", decisions.merge_later, name="merge-later"),
    path("withdraw/", decisions.withdraw, name="withdraw"),
    path("revert/", decisions.revert_merge, name="revert"),
    path("merge/", decisions.merge, name="merge"),
    path("request-changes/", decisions.request_changes, name="request-changes"),
    path("flag/", decisions.flag, name="flag"),
    path("waive/", decisions.waive, name="waive"),
    path("known-failures/", decisions.record_known_failures, name="known-failures"),
    path("answer/", decisions.answer, name="answer"),
    path("evaluate/", decisions.evaluate_again, name="evaluate"),
    path("render/", diffs.render_again, name="render"),
]
of_feature: Routes = [
    path("", review.feature, name="feature"),
    path("edit/", features.edit, name="edit-feature"),
    path("build/", decisions.build, name="build"),
    path("stop/", features.step, {"step": "stop"}, name="stop"),
    path("close/", features.step, {"step": "close"}, name="close"),
    path("reopen/", features.step, {"step": "reopen"}, name="reopen"),
    path("activity/", activity.activity, name="activity"),
    path("activity/<int:job_id>/", activity.activity, name="activity"),
    path("logs/<int:result_id>/", review.log, name="log"),
    path("results/<int:result_id>/", review.evidence, name="evidence"),
    path("flags/<int:flag_id>/close/", decisions.settle_flag, {"closed": True}, name="close-flag"),
    path(
        "flags/<int:flag_id>/reopen/", decisions.settle_flag, {"closed": False}, name="reopen-flag"
    ),
    path("rounds/<int:number>/", include(of_round)),
]
of_project: Routes = [
    path("", projects.project, name="project"),
    path("refresh/", projects.refresh, name="refresh"),
    path("submit/", projects.submit_branch, name="submit"),
    path("build/", projects.build_all, name="build-all"),
    path("call-off/", projects.call_off, name="call-off"),
    path("settings/", settings.settings, name="settings"),
    path("remove/", settings.remove, name="remove-project"),
    path("rubric/", rubrics.edit, name="rubric"),
    path("rubric/<int:version>/", rubrics.version, name="rubric-version"),
    path("jobs/<int:pk>/", activity.outcome, name="job"),
    path("jobs/<int:pk>/transcript/", activity.transcript, name="transcript"),
    path("features/new/", features.add, name="add-feature"),
    path("features/<int:pk>/", include(of_feature)),
]
urlpatterns = [
    path("", inbox.inbox, name="inbox"),
    path("waiting/", inbox.count, name="waiting"),
    path("next/", inbox.next_item, name="next"),
    path("bundles/<str:token>/", handover.bundle, name="bundle"),
    path("sign-in/", access.sign_in, name="sign-in"),
    path("sign-out/", access.sign_out, name="sign-out"),
    path("new-project/", projects.add, name="add-project"),
    path("projects/<slug:name>/", include(of_project)),
]
