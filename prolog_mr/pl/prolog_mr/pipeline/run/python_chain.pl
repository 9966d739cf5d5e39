:- module(prolog_mr_python_chain,
          [ chain_batch/4               % +Salt, +Order, +Ops, -Batch
          ]).
:- use_module(library(apply), [maplist/2, maplist/3]).
:- use_module(library(lists), [append/3, member/2]).
:- use_module('../../python/callables', [call_functions/8, new_turn/1, python_function/2]).
:- use_module('../../python/seals', [as_pair/3]).
:- use_module('../plan/graph', [op_goal/3]).
:- use_module(chain, [chain_goal//6, wrapped/4]).
:- set_prolog_flag(optimise, true).

/** <module> A chain of steps that calls Python, a slice at a time

The chain is cut into _segments_, each of which takes all the slice's rows before the
next begins. A segment is prolog(Ops), or python(Op, Functions, Form) for an operation
with a Python goal. Neighbouring maps and filters in Python make one segment, so what
passes between them is never converted.

A row is row(Position, Tag, Item), Position being that of the stage's item that it came
from. A segment stops at its first error and passes on the rows before it, so an error
in a later segment belongs to an earlier item, and wins.
*/

%!  chain_batch(+Salt:integer, +Order, +Ops, -Batch) is det.
%
%   Batch is as in team/batches.pl, and gives the items that Ops make. Salt goes into
%   the seeds of random generators.

chain_batch(Salt, Order, Ops, prolog_mr_python_chain:run_chain(Order, Segments, Salt, Turn)) :-
    new_turn(Turn),
    segments(Ops, Segments).

segments([], Segments) =>
    Segments = [].
segments([At-Op|Ops], Segments), python_link(At-Op, Function, Form) =>
    (   joinable(Op),
        joinable_prefix(Ops, Functions, Rest),
        joined_op([Function|Functions], Joined)
    ->  Segments = [python(Joined, [Function|Functions], Form)|Later]
    ;   Rest = Ops,
        (   ( Op = map_values(_, _) ; Op = filter_keys(_) )
        ->  Pairs = At-filter_keys(prolog_mr_python_chain:anything),    % Raises for other items.
            Segments = [prolog([Pairs]), python(Op, [Function], Form)|Later]
        ;   Segments = [python(Op, [Function], Form)|Later]
        )
    ),
    segments(Rest, Later).
segments([Link|Ops], Segments) =>
    segments(Ops, Later),
    (   Later = [prolog(Links)|Rest]
    ->  Segments = [prolog([Link|Links])|Rest]
    ;   Segments = [prolog([Link])|Later]
    ).

python_link(_-Op, function(Use, Key, Text), Form) :-
    op_goal(Op, Goal, Extra),
    python_function(Goal, function(Given, Key, Text)-Form),
    (   Extra =:= 1
    ->  Use = truth
    ;   Use = Given
    ).

joinable(map(_, _)).
joinable(filter(_)).
joinable(flat_map(_)).

joinable_prefix([At-Op|Ops], Functions, Rest), joinable(Op), python_link(At-Op, Function, _) =>
    Functions = [Function|Later],
    joinable_prefix(Ops, Later, Rest).
joinable_prefix(Ops, Functions, Rest) =>
    Functions = [],
    Rest = Ops.

% Filters alone leave their items in Prolog, just as they are.
joined_op(Functions, Op) :-
    maplist(arg(1), Functions, Uses),
    \+ maplist(==(truth), Uses),
    (   maplist(==(value), Uses)
    ->  Op = map(joined, error)
    ;   Op = flat_map(joined)
    ).

:- public run_chain/8, anything/1.

anything(_).

run_chain(Order, Segments, Salt, Turn, slice(Items, From, Stop), Results, Positions, End) :-
    rows(From, Stop, Items, Order, Rows0),
    run_segments(Segments, 0, Salt-Turn, Rows0, Rows, reached(Stop), Outcome),
    row_columns(Rows, Positions, Results),
    (   Outcome = reached(To)
    ->  Count is To - From,
        length(Done, Count),
        append(Done, Rest, Items),
        End = reached(To, Rest)
    ;   End = Outcome
    ).

rows(Position, Stop, Items, Order, Rows) :-
    (   Position < Stop
    ->  Items = [Item|Later],
        row(Order, Position, Item, Row),
        Rows = [Row|More],
        Next is Position + 1,
        rows(Next, Stop, Later, Order, More)
    ;   Rows = []
    ).

row(position, Position, Item, row(Position, 0, Item)).
row(key, Position, Key-Values, row(Position, Key, Key-Values)).
row(tagged, Position, Tag-Item, row(Position, Tag, Item)).

row_columns([], [], []).
row_columns([row(Position, _, Item)|Rows], [Position|Positions], [Item|Items]) :-
    row_columns(Rows, Positions, Items).

run_segments([], _, _, Rows, Rows, Outcome, Outcome).
run_segments([Segment|Segments], Number, Call, Rows0, Rows, Outcome0, Outcome) :-
    run_segment(Segment, Number, Call, Rows0, Rows1, Outcome0, Outcome1),
    Next is Number + 1,
    run_segments(Segments, Next, Call, Rows1, Rows, Outcome1, Outcome).

run_segment(_, _, _, [], Rows, Outcome0, Outcome) =>
    Rows = [],
    Outcome = Outcome0.
run_segment(prolog(Links), _, _, Rows0, Rows, Outcome0, Outcome) =>
    append(Links, [none-wrap(tagged)], Tagging),
    phrase(chain_goal(Tagging, In, NewTag-Out, Tag, Goal, _), Bindings),
    maplist(call, Bindings),
    State = state(none, Outcome0),
    findall(row(Position, NewTag, Out),
            catch(( member(row(Position, Tag, In), Rows0),
                    nb_setarg(1, State, Position),
                    prolog_mr_chain:Goal
                  ),
                  Error,
                  stop_at(State, Error)),
            Rows),
    arg(2, State, Outcome).
run_segment(python(Op, Functions, Form), Number, Salt-Turn, Rows0, Rows, Outcome0, Outcome) =>
    arguments(Rows0, Op, Positions, Arguments),
    call_functions(Functions, Turn, Arguments, [Salt, Number]-Positions, Form, _, Results, Error),
    results(Results, Rows0, Op, Rows, Tail, Left),
    (   Left = [row(Position, _, _)|_],
        ( Error \== none ; Number =:= 0 )
    ->  Tail = [],
        (   Error == none               % Time was up, and nothing has seen the later items.
        ->  Outcome = reached(Position)
        ;   Outcome = raised(Position, Error)
        )
    ;   Again is Number + 0x10000,
        run_segment(python(Op, Functions, Form), Again, Salt-Turn, Left, Tail, Outcome0, Outcome)
    ).

% What stops the job is no error of an item's.
stop_at(State, Error) :-
    (   member(Signal, [prolog_mr(_), unwind(_), '$aborted', time_limit_exceeded]),
        subsumes_term(Signal, Error)
    ->  throw(Error)
    ;   arg(1, State, Position),
        nb_setarg(2, State, raised(Position, Error)),
        fail
    ).

arguments([], _, [], []).
arguments([row(Position, _, Item)|Rows], Op, [Position|Positions], [Argument|Arguments]) :-
    argument(Op, Item, Argument),
    arguments(Rows, Op, Positions, Arguments).

argument(map(_, _), Item, Item).
argument(flat_map(_), Item, Item).
argument(filter(_), Item, Item).
argument(keyed_by(_, _, _), Item, Item).
argument(filter_keys(_), Pair, Key) :- as_pair(Pair, Key, _).
argument(map_values(_, _), Pair, Value) :- as_pair(Pair, _, Value).
argument(finish(_, _), _-Values, Values).

results([], Left, _, Rows, Rows, Left).
results([Result|Results], [Row|Rows0], Op, Rows, Tail, Left) :-
    result(Op, Row, Result, Rows, More),
    results(Results, Rows0, Op, More, Tail, Left).

result(map(_, _), row(P, Tag, _), Value, [row(P, Tag, Value)|Rows], Rows).
result(map_values(_, _), row(P, Tag, Pair), Value, [row(P, Tag, Key-Value)|Rows], Rows) :-
    as_pair(Pair, Key, _).
result(finish(_, _), row(P, Tag, Key-_), Value, [row(P, Tag, Key-Value)|Rows], Rows).
result(keyed_by(_, _, Wrap), row(P, Tag, Item), Key, [row(P, Tag, Key-Value)|Rows], Rows) :-
    wrapped(Wrap, Tag, Item, Value).
result(flat_map(_), row(P, Tag, _), Values, Rows, Tail) :-
    each_row(Values, P, Tag, Rows, Tail).
result(filter(_), Row, Truth, Rows, Tail) :-
    kept(Truth, Row, Rows, Tail).
result(filter_keys(_), Row, Truth, Rows, Tail) :-
    kept(Truth, Row, Rows, Tail).

each_row([], _, _, Rows, Rows).
each_row([Value|Values], P, Tag, [row(P, Tag, Value)|Rows], Tail) :-
    each_row(Values, P, Tag, Rows, Tail).

kept(@(Truth), Row, Rows, Tail) :-
    (   Truth == true
    ->  Rows = [Row|Tail]
    ;   Rows = Tail
    ).
