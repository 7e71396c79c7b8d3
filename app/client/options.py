"""The options that several commands share."""

from collections.abc import Callable
from dataclasses import fields
from functools import wraps
from typing import Any

import click

from app.client.approving import Wishes
from app.client.workplace import Workplace

Command = Callable[..., Any]
_PLACE = ("cluster_name", "given_namespace", "context_name", "kubeconfig")


def workplace(context: click.Context) -> Workplace:
    return Workplace(**{name: context.meta.get(name) for name in _PLACE})


def _remember(context: click.Context, option: click.Parameter, value: object) -> None:
    """Keep an option where every level of the command sees it, since kubectl takes these before the verb too."""
    if value is not None:
        context.meta[str(option.name)] = value


def _shared(*names: str, **settings: Any) -> Callable[[Command], Command]:
    return click.option(*names, callback=_remember, expose_value=False, **settings)


def _cluster_names(context: click.Context, _option: click.Parameter, typed: str) -> list[str]:
    return [each["name"] for each in workplace(context).clusters if each["name"].startswith(typed)]


def _namespaces(context: click.Context, _option: click.Parameter, typed: str) -> list[str]:
    place = workplace(context)
    return [name for name in place.api.get(f"{place.path}/namespaces")["items"] if name.startswith(typed)]


def _all(*decorators: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


where = _all(
    _shared("-n", "--namespace", "given_namespace", help="Default: the context's.", shell_complete=_namespaces),
    _shared(
        "--cluster",
        "cluster_name",
        metavar="NAME",
        help="The cluster's name in Yeke. Default: the one that the context points at.",
        shell_complete=_cluster_names,
    ),
    _shared("--context", "context_name", metavar="NAME", help="A context of kubectl. Default: the current one."),
    _shared("--kubeconfig", metavar="FILE", help="The file that holds the context."),
)
as_json = click.option("--json", "in_json", is_flag=True, help="Print only the API's JSON on standard output.")


def _with_place(command: Command) -> Command:
    @wraps(command)
    def call(**given: Any) -> Any:
        context = click.get_current_context()
        context.meta["in_json"] = given["in_json"]
        return command(workplace(context), **given)

    return call


def _with_wishes(command: Command) -> Command:
    @wraps(command)
    def call(place: Workplace, **given: Any) -> Any:
        wishes = {field.name: given.pop(field.name) for field in fields(Wishes) if field.name in given}
        return command(place, Wishes(**wishes), **given)

    return call


# A command under `reading` gets the Workplace first; one under `approving` or `planning` also gets the Wishes.
reading = _all(where, as_json, _with_place)
approving = _all(
    click.option("--reason", help="A reason or ticket, for the commit and the audit trail."),
    click.option(
        "--for", "duration", metavar="TIME", help="Make it temporary, such as 4h: Yeke then plans the revert."
    ),
    click.option("-y", "--yes", is_flag=True, help="Approve without asking."),
    click.option("--plan-only", is_flag=True, help="Print the card, and leave it awaiting approval."),
    click.option("--reflect/--no-reflect", default=None, help="The box “Reflect to the repo”. Default: the repo's."),
    click.option("--remove-overlay/--keep-overlay", default=None, help="The box “Remove the whole overlay”."),
    click.option("--apply-now", is_flag=True, help="With --yes: apply without a commit if the repo takes 3 seconds."),
    click.option("--confirm", multiple=True, metavar="NAME", help="The name of a Namespace, CRD or claim to delete."),
    click.option("--override-reason", default="", help="In an emergency: why no second approver can be waited for."),
    click.option(
        "--rollout-timeout",
        "rollout_seconds",
        type=click.IntRange(min=0),
        metavar="SECONDS",
        help="How long to follow the rollout. Default: 60 at a terminal, 0 with --yes.",
    ),
    reading,
    _with_wishes,
)
planning = _all(click.option("--add-to", type=int, metavar="ID", help="Add to this plan, for one commit."), approving)


def _objects(context: click.Context, argument: click.Parameter, typed: str) -> list[str]:
    """Complete a kind, or the name after `KIND/` or `KIND `."""
    place, earlier = workplace(context), context.params.get(str(argument.name)) or ()
    kind, slash, start = typed.rpartition("/")
    if not slash and earlier and "/" not in earlier[0]:
        kind = earlier[0]
    if not kind:
        plurals = (each["plural"] for each in place.api.get(f"{place.path}/kinds")["items"])
        return sorted({plural for plural in plurals if plural.startswith(typed)})
    found = place.api.get(f"{place.path}/objects", kind=kind, namespace=place.namespace, search=start)["items"]
    return [typed.removesuffix(start) + each["name"] for each in found if each["name"].startswith(start)]


def _operations(context: click.Context, _argument: click.Parameter, typed: str) -> list[Any]:
    from click.shell_completion import CompletionItem

    shelf = "awaiting" if context.command.name in ("approve", "discard", "take-out") else None
    found = workplace(context).api.get("/operations", show=shelf)["items"]
    return [CompletionItem(str(each["id"]), help=each["title"]) for each in found if str(each["id"]).startswith(typed)]


def objects(more: str = "") -> Callable[[Command], Command]:
    """Declare the argument `words`: kinds and names, followed by what `more` describes."""
    return click.argument("words", nargs=-1, metavar=f"KIND/NAME...{more}", shell_complete=_objects)


operation = click.argument("number", metavar="ID", type=click.IntRange(min=1), shell_complete=_operations)
