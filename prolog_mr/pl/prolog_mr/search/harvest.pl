:- module(prolog_mr_harvest,
          [ harvest/5,                  % +Kind, +Template, :Goal, +Bound, -Events
            packed_events/3,            % +Kind, +Events, -Packed
            solution_list/2,            % +Value, -Solutions
            merged/2,                   % +Values, -Value
            final/2,                    % +Kind, +Event
            error_event/3,              % +Kind, +Error, -Event
            with_bound/2,               % +Bound, :Goal
            tie_bound/2                 % +Cost, -Bound
          ]).
:- autoload(library(aggregate), [aggregate_all/3]).
:- autoload(library(lists), [member/2]).
:- autoload('../base/wire', [pack/2, portable/2, unpack/2]).

:- meta_predicate
    harvest(+, ?, 0, +, -),
    with_bound(+, 0).

/** <module> What a search keeps of a branch that runs at full speed

A branch gives _events_: value(Value), or error(Error). Value depends on the Kind of search:

  - `all`: the list of its Templates, or packed(Bytes, Seconds) if making Bytes of it took Seconds
  - `first`: its first Template
  - `fold`: Template is sum(X), max(X), min(X), max(X, Witness) or min(X, Witness), and Value
    has the same form
  - `minimum`: Template and Value are min(Cost, Witness), and the branch can read a bound

The error prolog_mr(unsplit(Why)) says that this Kind might not give the sequential answer.
*/

%!  harvest(+Kind, +Template, :Goal, +Bound, -Events:list) is det.
%
%   In a search for a `minimum`, only costs below Bound count.

harvest(all, Template, Goal, _, Events) =>
    Caught = caught([]),
    findall(Template, catch(Goal, Error, keep_error(Error, Caught)), Solutions),
    arg(1, Caught, Errors),
    (   Solutions == []
    ->  Events = Errors
    ;   Events = [value(Solutions)|Errors]
    ).
harvest(first, Template, Goal, _, Events) =>
    findall(value(Template), once(Goal), Events).
harvest(fold, Template, Goal, _, Events) =>
    findall(value(Value), folded(Template, Goal, Value), Events).
harvest(minimum, min(Cost, Witness), Goal, Bound, Events) =>
    Best = best([]),
    with_bound(Bound, \+ ( call(Goal), keep_cheaper(Cost, Witness, Best), fail )),
    arg(1, Best, Events).

keep_cheaper(Cost, Witness, Best) :-
    Number is Cost,
    nb_getval(prolog_mr_bound, Bound),
    Number < Bound,
    nb_setval(prolog_mr_bound, Number),
    nb_setarg(1, Best, [value(min(Number, Witness))]).

%!  with_bound(+Bound, :Goal) is semidet.
%
%   Runs Goal once. Until it finds something cheaper, map_reduce_bound/1 gives Bound.

with_bound(Bound, Goal) :-
    (   nb_current(prolog_mr_bound, Outer)
    ->  true
    ;   Outer = inf
    ),
    setup_call_cleanup(nb_setval(prolog_mr_bound, Bound),
                       once(Goal),
                       nb_setval(prolog_mr_bound, Outer)).

keep_error(Error, Caught) :-
    error_event(all, Error, Event),
    nb_setarg(1, Caught, [Event]),
    fail.

% Floats do not add up alike in another grouping, and NaN does not compare.
folded(sum(X), Goal, Value) =>
    aggregate_all(sum(X), Goal, Sum),
    exact(rational(Sum)),
    Value = sum(Sum).
folded(Template, Goal, Value), Template =.. [Name, X] =>
    Spec =.. [Name, Fresh],
    aggregate_all(Spec, ( Goal, Fresh = X ), Best),
    Value =.. [Name, Best].
folded(Template, Goal, Value) =>
    aggregate_all(Template, Goal, Value),
    arg(1, Value, Best),
    exact(( number(Best), Best =:= Best )).

exact(Test) :-
    (   call(Test)
    ->  true
    ;   throw(prolog_mr(unsplit(inexact)))
    ).

%!  packed_events(+Kind, +Events:list, -Packed:list) is det.
%!  solution_list(+Value, -Solutions:list) is det.
%
%   Solutions are copied many times on their way to the caller, which takes no time for bytes.

packed_events(all, [value(Solutions)|Errors], Packed),
        statistics(cputime, Start),
        catch(pack(Solutions, Bytes), error(cannot_travel(_), _), fail) =>
    statistics(cputime, End),
    Seconds is End - Start,
    Packed = [value(packed(Bytes, Seconds))|Errors].
packed_events(_, Events, Packed) =>
    Packed = Events.

solution_list(packed(Bytes, _), Solutions) => unpack(Bytes, Solutions).
solution_list(List, Solutions) => Solutions = List.

%!  merged(+Values:list, -Value) is det.
%
%   Value stands for the Values of neighbouring branches of a `fold` or `minimum`.

merged(Values, Value) :-
    Values = [First|_],
    functor(First, Name, Arity),
    functor(Template, Name, Arity),
    folded(Template, member(Template, Values), Value).

%!  final(+Kind, +Event) is semidet.
%
%   Nothing that comes after Event matters.

final(_, error(_)).
final(first, value(_)).

%!  error_event(+Kind, +Error, -Event) is det.
%
%   Event tells of an Error that a branch raised. What interrupts a worker is raised again.
%   Whether a search for a minimum meets an error depends on its bound, and whether a fold does
%   on the solutions before.

error_event(_, Error, _), interruption(Error) =>
    throw(Error).
error_event(_, prolog_mr(unsplit(Why)), Event) =>
    Event = error(prolog_mr(unsplit(Why))).
error_event(minimum, _, Event) =>
    Event = error(prolog_mr(unsplit(error))).
error_event(fold, error(Formal, _), Event),
        member(Grouping, [type_error(number, _), evaluation_error(float_overflow)]),
        subsumes_term(Grouping, Formal) =>
    Event = error(prolog_mr(unsplit(inexact))).
error_event(_, Error, Event) =>
    portable(Error, Portable),
    Event = error(Portable).

interruption(prolog_mr(cancelled)) => true.
interruption(prolog_mr(overran)) => true.
interruption(unwind(_)) => true.
interruption('$aborted') => true.
interruption(_) => fail.

%!  tie_bound(+Cost:number, -Bound:number) is det.
%
%   Bound lets through a solution that costs exactly Cost. For an integer it is one, too.

tie_bound(Cost, Bound) :-
    (   float(Cost)
    ->  current_prolog_flag(float_max, Highest),
        Bound is nexttoward(Cost, Highest)
    ;   Bound is Cost + 1
    ).
