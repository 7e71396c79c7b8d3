"""What the engine is handed from outside. `app.adapters.renderers.tools()` gives the real ones."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, Protocol

from app.engine.cache import Cache
from app.engine.scope import HelmMajor, RemoteChart
from app.kube import Identity


class Renderer(Protocol):
    def version(self) -> str:
        """Changes whenever the program does."""

    def __call__(self, files: Mapping[str, bytes], arguments: Sequence[str], *, network: bool = False) -> bytes:
        """Runs the program in a folder that holds only `files`, and returns what it printed.

        Raises `Failure("render_failed.program", program=…, problem=…)` when it says no, and `TransientError` when it is
        missing or reaches a cap.
        """


class Store(Protocol):
    """Keeps renderers' output beyond this process. It may forget anything, and never raises."""

    def get(self, key: str) -> bytes | None: ...

    def put(self, key: str, content: bytes) -> None: ...


# Gives a chart's archive (.tgz). Raises `TransientError` where it cannot be had.
ChartFetcher = Callable[[RemoteChart], bytes]

# Is told a purpose, an identity and file paths, and never any content. Answers with a path, or None. Never raises.
Adviser = Callable[[Literal["new_object", "values_file"], Identity, Sequence[str]], str | None]


@dataclass(frozen=True)
class Tools:
    """`dataclasses.replace(tools, adviser=…)` keeps the cache."""

    kustomize: Renderer
    helm: Renderer
    fetch_chart: ChartFetcher | None = None
    adviser: Adviser | None = None
    helm_majors: Mapping[HelmMajor, Renderer] = field(default_factory=dict)  # `helm` serves for one that is missing
    chart_access: str = ""  # differs between callers whose logins let `fetch_chart` read different charts
    store: Store | None = None
    progress: Callable[[int, int], None] = lambda _done, _known: None  # told how many sources are rendered, of how many
    cache: Cache = field(default_factory=Cache)
    graphs: Cache = field(default_factory=Cache)  # apart, so that the renders of one long search cannot push them out

    def helm_of(self, major: HelmMajor | None) -> Renderer:
        return self.helm_majors.get(major, self.helm) if major else self.helm
