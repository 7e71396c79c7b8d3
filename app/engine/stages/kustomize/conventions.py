"""How a repo writes its patches, so that a new one looks like the others."""

import itertools
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from app import yamltext
from app.engine import naming, placing
from app.engine.draft import Draft
from app.engine.stages.kustomize.kustomization import Kustomization, relative
from app.engine.stages.kustomize.spot import Spot, closed, ends_in_text
from app.engine.stages.kustomize.steps import BuildLayer, steps_in
from app.engine.stages.kustomize.subject import EditSite
from app.engine.workspace import folder_of, is_under, joined
from app.kube import Identity
from app.messages import Failure

_PATCH_STAGES = ("patches", "patchesStrategicMerge", "patchesJson6902")
_AROUND_A_NAME = {"", "-", "_", ".", "patch-", "patch_", "-patch", "_patch", ".patch"}
_SIBLINGS = 8  # so many overlays beside it stand in for one that has no patches


class PatchForm(NamedTuple):
    stage: str = "patches"
    is_json: bool = False
    is_file: bool = False
    has_target: bool = False


class Model(NamedTuple):
    form: PatchForm
    folder: str  # of its kustomization
    body: Spot
    entry: Spot


class Convention:
    def __init__(self, site: EditSite, host: BuildLayer) -> None:
        self.host = host
        own = list(_models(host.kustomization))
        self.models = (
            own if own or host.is_options else [model for other in _siblings(site, host) for model in _models(other)]
        )

    @property
    def prefers_json(self) -> bool:
        return sum(model.form.is_json for model in self.models) * 2 > len(self.models)

    def form(self, is_json: bool) -> PatchForm:
        alike = Counter(model.form for model in self.models if model.form.is_json == is_json)
        others = Counter(model.form for model in self.models)
        usual = (alike or others or Counter([PatchForm(has_target=self.host.is_options)])).most_common(1)[0][0]
        if usual.is_json == is_json:
            return usual
        deprecated = "patchesJson6902" if is_json else "patchesStrategicMerge"
        return PatchForm("patches" if usual.stage == "patches" else deprecated, is_json, usual.is_file, is_json)

    def add(self, draft: Draft, form: PatchForm, identity: Identity, body: Any, target: dict[str, str]) -> str:
        """Returns the file that holds the new patch."""
        listed = self.host.spot.field(form.stage)
        if form.is_file or (ends_in_text(yamltext.dump(body)) and not self.host.is_options):
            file = self._new_file(draft, form, identity, body)
            beside = [(entry.field("path") or entry).text for entry in listed if not entry.field("patch")]
            key, text = "path", self.host.kustomization.reference_to(file, beside)
        else:
            file, key, text = listed.file, "patch", self.inline(draft, body)
        is_bare = form.stage in ("patchesStrategicMerge", "transformers")
        listed.append(draft, text if is_bare else {key: text} | ({"target": target} if form.has_target else {}))
        return file

    def inline(self, draft: Draft, body: Any) -> str:
        """Always more than one line, or kustomize would take it for a file's name."""
        like = draft.text(self.host.spot.file)
        text = yamltext.dump(body, "" if like.lstrip().startswith("{") else like)
        return closed(text.replace("\r\n", "\n").removeprefix("---\n").removesuffix("\n") + "\n").removesuffix("\n")

    def _new_file(self, draft: Draft, form: PatchForm, identity: Identity, body: Any) -> str:
        files = [m for m in self.models if m.form.is_file and is_under(m.body.file, m.folder)]
        model = max(reversed(files), key=lambda model: model.form.is_json == form.is_json, default=None)
        folder = joined(self.host.folder, relative(folder_of(model.body.file), model.folder) if model else ".")
        is_alike = model is not None and model.form.is_json == form.is_json
        suffix = "." + model.body.file.rpartition(".")[2] if model and is_alike else ".yaml"
        plain = naming.plain_stem(identity) + "-patch"
        file = placing.free_path(draft.workspace.tree.blobs, folder, _stems(identity, files), plain, suffix)
        draft.create(file, body, model.body.file if model and is_alike else self.host.spot.file)
        return file


def _models(kustomization: Kustomization) -> Iterator[Model]:
    for stage in _PATCH_STAGES:
        for _, body, entry in steps_in(kustomization, stage):
            form = PatchForm(
                stage, isinstance(body.value, list), body.whole.string is None, bool(entry.field("target"))
            )
            yield Model(form, kustomization.folder, body, entry)


def _siblings(site: EditSite, host: BuildLayer) -> Iterator[Kustomization]:
    beside = (f for f in site.graph.reads if f not in (host.folder, ".") and folder_of(f) == folder_of(host.folder))
    for folder in itertools.islice(beside, _SIBLINGS):
        try:
            yield Kustomization.read(site.workspace, folder)
        except Failure:
            continue


def _stems(identity: Identity, models: list[Model]) -> Iterator[str]:
    """Yields names for a patch file, after those that spell their object, such as `web-patch`."""
    words = {part: spellings[0] for part, spellings in naming.words_for(identity).items()}
    for model in reversed(models):
        target, stem = model.entry.field("target"), naming.stem_of(model.body.file)
        kind = (target["kind"] or model.body["kind"]).text
        name = (target["name"] or model.body["metadata"]["name"]).text
        for old, new in ((name, words["name"]), (kind.lower(), words["kind"])):
            stem = stem.replace(old, f"\0{new}\0", 1) if old else stem
        if "\0" in stem and set(stem.split("\0")[0::2]) <= _AROUND_A_NAME:
            yield stem.replace("\0", "")
