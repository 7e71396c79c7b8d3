from app.bindings import previews
from jobs import job


@job
def preview_binding(preview_id: int) -> None:
    previews.run(preview_id)


@job
def forget_old_previews() -> None:
    previews.forget_old()
