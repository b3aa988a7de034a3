from django.urls import URLPattern, URLResolver, include, path

from reviews.api import views as api
from reviews.views.accounts import account, auth, people, system
from reviews.views.projects import (
    activity,
    features,
    inbox,
    insights,
    plans,
    projects,
    runs,
    settings,
)
from reviews.views.review import actions, diffs, exports, pages
from reviews.views.rubrics import calibration, rubrics, samples

Routes = list[URLPattern | URLResolver]

of_round: Routes = [
    path("", pages.round, name="round"),
    path("diff/", diffs.diff, name="diff"),
    path("files/<slug:key>/", diffs.rows, name="rows"),
    path("files/<slug:key>/context/", diffs.context, name="context"),
    path("files/<slug:key>/old/", diffs.image, {"side": "old"}, name="old-image"),
    path("files/<slug:key>/new/", diffs.image, {"side": "new"}, name="new-image"),
    path("files/<slug:key>/viewed/", diffs.mark_viewed, name="viewed"),
    path("feedback/", exports.feedback_text, name="feedback"),
    path("drop/", actions.drop_part, name="drop"),
    path("go-on/", actions.go_on, name="go-on"),
    path("merge-when-it-passes/", actions.merge_later, name="merge-later"),
    path("withdraw/", actions.withdraw, name="withdraw"),
    path("revert/", actions.revert_merge, name="revert"),
    path("merge/", actions.merge, name="merge"),
    path("request-changes/", actions.request_changes, name="request-changes"),
    path("flag/", actions.flag, name="flag"),
    path("waive/", actions.waive, name="waive"),
    path("known-failures/", actions.record_known_failures, name="known-failures"),
    path("answer/", actions.answer, name="answer"),
    path("evaluate/", actions.evaluate_again, name="evaluate"),
    path("hindsight/", actions.evaluate_old_round, name="hindsight"),
    path("preview/", runs.preview_round, name="preview-round"),
    path("keep/", samples.keep, name="keep"),
    path("learn/", samples.learn, name="learn"),
    path("render/", diffs.render_again, name="render"),
]
of_feature: Routes = [
    path("", pages.feature, name="feature"),
    path("edit/", features.edit_feature, name="edit-feature"),
    path("build/", actions.build, name="build"),
    path("stop/", features.step, {"step": "stop"}, name="stop"),
    path("pause/", features.step, {"step": "pause"}, name="pause"),
    path("resume/", features.step, {"step": "resume"}, name="resume"),
    path("split/", plans.split, name="split"),
    path("close/", features.step, {"step": "close"}, name="close"),
    path("reopen/", features.step, {"step": "reopen"}, name="reopen"),
    path("activity/", activity.activity, name="activity"),
    path("activity/<int:job_id>/", activity.activity, name="activity"),
    path("logs/<int:result_id>/", pages.log, name="log"),
    path("results/<int:result_id>/", pages.evidence, name="evidence"),
    path("flags/<int:flag_id>/close/", actions.settle_flag, {"closed": True}, name="close-flag"),
    path("flags/<int:flag_id>/reopen/", actions.settle_flag, {"closed": False}, name="reopen-flag"),
    path("rounds/<int:number>/", include(of_round)),
]
of_calibration: Routes = [
    path("", calibration.calibration, name="calibration"),
    path("samples/<int:sample_id>/", calibration.outcome, name="outcome"),
    path("stop/", calibration.stop, name="stop-calibration"),
    path("go-on/", calibration.go_on, name="go-on-calibrating"),
    path("publish/", calibration.publish, name="publish"),
]
of_run: Routes = [
    path("", runs.run, name="run"),
    *(
        path(f"{word}/", runs.control, {"word": word})
        for word in ("pause", "resume", "stop", "review")
    ),
    path("preview/", runs.preview_run, name="preview-run"),
]
of_project: Routes = [
    path("", projects.project, name="project"),
    path("refresh/", projects.refresh, name="refresh"),
    path("submit/", projects.submit_branch, name="submit"),
    path("build/", runs.start, name="build-all"),
    path("merge/", runs.merge_stack, name="merge-stack"),
    path("plan/", plans.new, name="plan"),
    path("plan/<int:pk>/", plans.draft, name="draft"),
    path("plan/<int:pk>/again/", plans.try_again, name="plan-again"),
    path("plan/<int:pk>/stop/", plans.stop, name="stop-planning"),
    path("runs/<int:pk>/", include(of_run)),
    path("replay/", runs.new_replay, name="replay"),
    path("previews/<int:pk>/", runs.show_preview, name="preview"),
    path("previews/<int:pk>/stop/", runs.stop_preview, name="stop-preview"),
    path("results/<int:result_id>/<int:index>.png", pages.picture, name="picture"),
    path("settings/", settings.settings, name="settings"),
    path("remove/", settings.remove, name="remove-project"),
    path("people/", people.people, name="people"),
    path("people/role/", people.give_role, name="give-role"),
    path("people/<int:pk>/remove/", people.remove, name="remove-member"),
    path("people/invitations/<int:pk>/withdraw/", people.withdraw, name="withdraw-invitation"),
    path("history/", people.history, name="history"),
    path("rubric/", rubrics.edit, name="rubric"),
    path("rubric/<int:version>/", rubrics.version, name="rubric-version"),
    path("rubric/<int:version>/rubric.md", rubrics.export, name="export-rubric"),
    path("rubric/<int:version>/restore/", rubrics.restore, name="restore-rubric"),
    path("rubric/import/", rubrics.bring_in, name="import-rubric"),
    path("rubric/advice/<int:index>/", rubrics.advise, name="advice"),
    path("samples/<int:pk>/", samples.edit, name="sample"),
    path("samples/<int:pk>/remove/", samples.remove, name="remove-sample"),
    path("calibration/", calibration.overview, name="calibrations"),
    path("calibration/new/", calibration.new, name="new-calibration"),
    path("calibration/<int:pk>/", include(of_calibration)),
    path("insights/", insights.insights, name="insights"),
    path("insights.csv", insights.as_csv, name="insights-csv"),
    path("insights.json", insights.as_json, name="insights-json"),
    path("jobs/<int:pk>/", activity.outcome, name="job"),
    path("jobs/<int:pk>/transcript/", activity.transcript, name="transcript"),
    path("features/new/", features.add, name="add-feature"),
    path("features/<int:pk>/", include(of_feature)),
]
urlpatterns = [
    path("", inbox.inbox, name="inbox"),
    path("waiting/", inbox.count, name="waiting"),
    path("next/", inbox.next_item, name="next"),
    path("bundles/<str:token>/", exports.bundle, name="bundle"),
    path("sign-in/", auth.sign_in, name="sign-in"),
    path("sign-out/", auth.sign_out, name="sign-out"),
    path("join/<slug:secret>/", auth.join, name="join"),
    path("account/", account.account, name="account"),
    path("account/tokens/<int:pk>/revoke/", account.revoke, name="revoke-token"),
    path("api/", api.manual, name="api"),
    path("api/openapi.json", api.openapi, name="openapi"),
    path("api/v1/<path:rest>", api.operation),
    path("health/", system.is_healthy, name="health"),
    path("system/", system.system, name="system"),
    path("new-project/", projects.add, name="add-project"),
    path("projects/<slug:name>/", include(of_project)),
]
handler500 = system.server_error
