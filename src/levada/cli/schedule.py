"""Run a factory's schedule and tumbling window triggers, until stopped. No firing runs twice.

example:
  levada schedule factory/ --next 5
  levada schedule factory/ --map lake=./lake
"""

import heapq
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path

from levada.cli.options import add_flow_options, count
from levada.cli.pipeline_output import show_progress, summary
from levada.errors import ParameterError, PathError, UsageError, did_you_mean
from levada.frontends import allow_deep_flows
from levada.frontends.adf.factory import Factory
from levada.frontends.adf.pipeline.parameters import GLOBAL_PREFIX, declared
from levada.frontends.adf.pipeline.timetables import Recurrence
from levada.frontends.adf.pipeline.triggers import TYPES, Trigger, is_started, read_trigger
from levada.pipelines import Clock, Progress
from levada.pipelines.firings import Firing, firings_since
from levada.pipelines.scheduler import Scheduler
from levada.pipelines.session import Session
from levada.runner.history import IN_PROGRESS
from levada.settings import load_settings
from levada.wording import plural, printable


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("factory", nargs="?", default=".", help="its folder, an export, or one trigger's file (.)")
    add("--trigger", action="append", metavar="NAME", help="only this one, even if it is stopped")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--next", type=count, nargs="?", const=10, metavar="N", help="list the next firings (10)")
    add("--once", action="store_true", help="run what is due now, and stop")
    add("--until", type=_instant, metavar="TIME", help="stop at this time, in ISO 8601")
    add = parser.add_argument
    add("--rerun-failed", action="store_true", help="run again the windows that did not succeed")
    add("--same-factory", action="store_true", help="count the runs of its copies in other folders")
    add("--skip-waits", action="store_true", help="jump ahead in place of waiting")
    add_flow_options(parser)


def run(args: Namespace) -> int:
    allow_deep_flows()
    settings = load_settings(vars(args))
    triggers = _triggers(Path(args.factory), args.trigger)
    _require_declared([name for name, _ in args.parameters or ()], triggers)
    start = _instant(settings.now) if settings.now else None
    clock = Clock(start, skips=args.skip_waits)
    if args.next is not None:
        _list(triggers, start or clock.now(), args.next)
        return 0
    if args.skip_waits and not (args.once or args.until):
        raise UsageError("--skip-waits would never stop", hint="add --until TIME or --once")
    scheduler = Scheduler(
        Session(settings._replace(now=None), _show, clock),
        triggers,
        _say,
        is_one_factory=args.same_factory,
        once=args.once,
        until=args.until,
        reruns_failed=args.rerun_failed,
        since=start,
    )
    for trigger in () if args.once else triggers:
        firing = next(firings_since(trigger, start or clock.now()), None)
        _say(f"{trigger.name}: {f'next at {_local(firing)}' if firing else 'no more firings'}")
    scheduler.run()
    if blocked := scheduler.blocked:
        first = f"{blocked[0].trigger.name}, due at {_local(blocked[0])}"
        _say(f"windows wait for others that have not succeeded; the first is of {first}")
    _say(f"{scheduler.runs} {plural(scheduler.runs, 'run')}, {scheduler.failures} failed")
    return int(bool(scheduler.failures or scheduler.given_up or blocked))


def _triggers(path: Path, names: list[str] | None) -> list[Trigger]:
    if not path.exists():
        raise PathError(f"{path} does not exist")
    factory = Factory(path)
    for file in sorted((factory.root / "trigger").glob("*.json")) if path.is_dir() else ():
        factory.in_file(file)  # a broken one must not go unnoticed
    own = [] if path.is_dir() else factory.in_file()
    if names:
        chosen = [factory.get("trigger", name, None) for name in names]
    elif len(own) == 1 and own[0].kind == "trigger":
        chosen = own
    else:
        chosen = []
        for each in factory.all("trigger"):
            if is_started(each) and each.type in TYPES:
                chosen.append(each)
            else:
                why = f"Levada runs no {each.type}" if is_started(each) else "it is stopped"
                _say(f"{each.name}: left out, as {why}")
    triggers = [read_trigger(each) for each in {each.name: each for each in chosen}.values()]
    for trigger in (each for each in triggers if not each.calls):
        _say(f"{trigger.name}: left out, as it has no pipeline")
    if not (triggers := [each for each in triggers if each.calls]):
        hint = "--trigger NAME runs one that is stopped" if factory.all("trigger") else None
        raise UsageError(f"there is no trigger to run in {path}", hint=hint)
    return triggers


def _require_declared(names: list[str], triggers: list[Trigger]) -> None:
    """Otherwise a misspelt `-p` would use up firings with the default."""
    calls = (call for trigger in triggers for call in trigger.calls)
    known = {name.lower(): name for call in calls for name in declared(call.pipeline, "parameters")}
    for name in names:
        if name.lower() not in known and not name.lower().startswith(GLOBAL_PREFIX):
            message = f"no triggered pipeline has a parameter `{name}`"
            raise ParameterError(message, hint=did_you_mean(name, known.values()))


def _list(triggers: list[Trigger], now: datetime, most: int) -> None:
    every = (firings_since(trigger, now) for trigger in triggers)
    for firing in islice(heapq.merge(*every, key=lambda each: each.time), most):
        window = " to ".join(f"{edge:%Y-%m-%dT%H:%M:%SZ}" for edge in firing.window or ())
        parts = _local(firing), firing.trigger.name, firing.called.pipeline.name, window
        print(printable("  ".join(parts).rstrip()))


def _local(firing: Firing) -> str:
    timetable = firing.trigger.timetable
    zone = timetable.zone if isinstance(timetable, Recurrence) else UTC
    return firing.time.astimezone(zone).isoformat()


def _show(progress: Progress) -> None:
    run = progress.run
    if progress.activity or run.parent:
        show_progress(progress)
    elif run.status == IN_PROGRESS:
        _say(f"{run.trigger}: starting {run.pipeline} for {run.scheduled}")
    else:
        _say(summary(run))


def _say(text: str) -> None:
    print(*map(printable, text.split("\n")), sep="\n", file=sys.stderr, flush=True)


def _instant(text: str) -> datetime:
    try:
        time = datetime.fromisoformat(text)
    except ValueError:
        raise ArgumentTypeError(f"`{text}` is not a time, such as 2024-01-31T12:00:00Z") from None
    return time.replace(tzinfo=time.tzinfo or UTC).astimezone(UTC)
