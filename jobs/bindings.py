from app.bindings import lookups, previews, warming
from jobs import job


@job
def preview_binding(preview_id: int) -> None:
    previews.run(preview_id)


@job
def look_up_sources(lookup_id: int) -> None:
    lookups.run(lookup_id)


@job
def forget_old_previews() -> None:
    previews.forget_old()
    lookups.forget_old()


warm_all = job(warming.warm_all)
