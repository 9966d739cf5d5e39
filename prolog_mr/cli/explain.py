"""Show a pipeline's plan before and after optimisation, as text or as a page."""

from argparse import ArgumentParser, Namespace

from prolog_mr.cli.common import add_compute_options, start, write_output
from prolog_mr.dataflow.explanation import Explanation
from prolog_mr.dataflow.store import Store


def configure(parser: ArgumentParser) -> None:
    which = parser.add_mutually_exclusive_group()
    which.add_argument(
        "number", nargs="?", type=int, metavar="RUN", help="a recorded run (default: the latest)"
    )
    which.add_argument("--saved", metavar="NAME", help="a saved pipeline")
    which.add_argument("--pipeline", metavar="TERM", help="pipeline(Data, Steps), as Prolog text")
    parser.add_argument("--program", metavar="FILE", help="the Prolog file that TERM needs")
    parser.add_argument(
        "--run", action="store_true", dest="execute", help="run NAME or TERM, for a timeline"
    )
    parser.add_argument("--html", metavar="FILE", help="also write the page")
    parser.add_argument("-o", "--output", metavar="FILE", help="write the text here")
    add_compute_options(parser)


def run(args: Namespace) -> int:
    if args.saved or args.pipeline:
        explanation = _planned(args)
    elif args.execute or args.program:
        raise ValueError("--run and --program go with --saved or --pipeline")
    else:
        recorded = Store().run(args.number)
        explanation = Explanation(recorded.plan, recorded)
    if args.html:
        explanation.save(args.html)
    write_output(args.output, f"{explanation}\n")
    return 0


def _planned(args: Namespace) -> Explanation:
    from prolog_mr.dataflow import planner

    start(args)
    if args.saved:
        return planner.explain("explain_saved", args.saved, args.execute)
    return planner.explain("explain_text", args.pipeline, args.program, args.execute)
