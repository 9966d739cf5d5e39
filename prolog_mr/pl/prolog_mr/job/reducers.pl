:- module(prolog_mr_reducers,
          [ declare_partial/1,          % :Indicator
            reducer_kind/3,             % +Reduce, +Options, -Kind
            exact_partial/3,            % +Operation, +Values, -Partial
            reduce/3,                   % +Reduce, +Values, -Result
            closure_indicator/3         % +Closure, +Extra, -Indicator
          ]).
:- use_module(library(error), [existence_error/2, must_be/2, type_error/2]).
:- use_module(library(option), [option/2]).
:- use_module('../base/origin', [forget_origin/0]).
:- set_prolog_flag(optimise, true).

:- meta_predicate declare_partial(:).

/** <module> Which reducers may see their input in parts
*/

:- dynamic partial/1.                   % Module:Name/Arity

%!  declare_partial(:Indicator) is det.

declare_partial(Qualified) :-
    strip_module(Qualified, Module0, Indicator),
    (   nonvar(Indicator),
        Indicator = QualifiedName/Arity
    ->  strip_module(Module0:QualifiedName, Module, Name),
        must_be(atom, Name),
        must_be(between(2, inf), Arity)
    ;   type_error(predicate_indicator, Indicator)
    ),
    (   partial(Module:Name/Arity)
    ->  true
    ;   assertz(partial(Module:Name/Arity))
    ).

%!  reducer_kind(+Reduce, +Options:list, -Kind) is det.
%
%   For the qualified closure Reduce, Kind is `partial` if the user says so,
%   exact(Operation) for a library reducer that is so while its values are
%   integers (`sum`, `max`, `min`) or always (`length`), and else `whole`.
%
%   @error existence_error(procedure, Indicator), before any work is lost.

reducer_kind(Reduce, Options, Kind) :-
    forget_origin,
    closure_indicator(Reduce, 2, Module:Name/Arity),
    functor(Head, Name, Arity),
    (   predicate_property(Module:Head, defined)
    ->  predicate_property(Module:Head, implementation_module(Definer))
    ;   Module == user
    ->  existence_error(procedure, Name/Arity)
    ;   existence_error(procedure, Module:Name/Arity)
    ),
    (   option(partial(Partial), Options)
    ->  must_be(boolean, Partial)
    ;   true
    ),
    (   Partial == false
    ->  Kind = whole
    ;   library_reducer(Definer:Name/Arity, Operation),
        ( Partial \== true ; Operation == length )
    ->  Kind = exact(Operation)
    ;   ( Partial == true ; partial(Definer:Name/Arity) ; partial(Module:Name/Arity) )
    ->  Kind = partial
    ;   Kind = whole
    ).

library_reducer(lists:sum_list/2, sum).
library_reducer(lists:sumlist/2, sum).
library_reducer(backcomp:sumlist/2, sum).
library_reducer(lists:max_list/2, max).
library_reducer(lists:min_list/2, min).
library_reducer(system:length/2, length).

%!  closure_indicator(+Closure, +Extra:nonneg, -Indicator) is det.
%
%   Indicator is the `Module:Name/Arity` that Closure calls with Extra more arguments.

closure_indicator(Closure, Extra, Module:Name/Arity) :-
    strip_module(Closure, Module, Plain),
    must_be(callable, Plain),
    functor(Plain, Name, Given, _),
    Arity is Given + Extra.

%!  exact_partial(+Operation:atom, +Values:list, -Partial:integer) is semidet.
%
%   Fails if reducing Values apart from the others might change the result.

exact_partial(length, Values, Count) :- length(Values, Count).
exact_partial(sum, Values, Sum) :- integer_sum(Values, 0, Sum).
exact_partial(max, [Value|Values], Max) :- integer(Value), integer_max(Values, Value, Max).
exact_partial(min, [Value|Values], Min) :- integer(Value), integer_min(Values, Value, Min).

integer_sum([], Sum, Sum).
integer_sum([X|Xs], Sum0, Sum) :- integer(X), Sum1 is Sum0 + X, integer_sum(Xs, Sum1, Sum).

integer_max([], Max, Max).
integer_max([X|Xs], Max0, Max) :- integer(X), Max1 is max(Max0, X), integer_max(Xs, Max1, Max).

integer_min([], Min, Min).
integer_min([X|Xs], Min0, Min) :- integer(X), Min1 is min(Min0, X), integer_min(Xs, Min1, Min).

%!  reduce(+Reduce, +Values:list, -Result) is det.
%
%   @error reduce_failed(Indicator)

reduce(Reduce, Values, Result) :-
    (   call(Reduce, Values, Result0)
    ->  Result = Result0
    ;   closure_indicator(Reduce, 2, Indicator),
        throw(error(reduce_failed(Indicator), _))
    ).
