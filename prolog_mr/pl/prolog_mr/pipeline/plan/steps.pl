:- module(prolog_mr_steps,
          [ step_op/6                   % +Module, +Step, +Defaults, -Op, -Others, -Takes-Gives
          ]).
:- use_module(library(apply), [maplist/2, maplist/3]).
:- use_module(library(error), [domain_error/2, must_be/2]).
:- use_module(library(lists), [append/3]).
:- use_module(library(option), [option/2, option/3]).
:- use_module('../../job/reducers', [reducer_kind/3]).
:- use_module(graph, [op_goal/3, python_op/2]).
:- use_module(types, [declared_types/3]).
:- autoload('../../files/paths', [output_path/2]).

/** <module> From the steps that users write to the operations of a graph
*/

%!  step_op(+Module, +Step, +Defaults:list, -Op, -Others:list, -Types:pair) is det.
%
%   Step performs Op on its input and on the Data in Others. Types is
%   Takes-Gives. Defaults are the pipeline's options. Python writes '$python'(Step)
%   where the keys are its own.
%
%   @error domain_error(pipeline_step, Step) if there is no such step.

step_op(Module, '$python'(Written), Defaults, Op, Others, Types) =>
    step_op(Module, Written, Defaults, Plain, Others, Types),
    python_op(Plain, Op).
step_op(Module, Step, Defaults, Op, Others, Types) =>
    must_be(callable, Step),
    (   step_options(Step, Plain, Own),
        append(Own, Defaults, Options),
        op(Plain, Module, Options, Op, Others)
    ->  maplist(known_option(Plain), Own),
        op_types(Plain, Op, Own, Types)
    ;   domain_error(pipeline_step, Step)
    ).

step_options(Step, Step, []).
step_options(Step, Plain, Options) :-
    Step =.. [Name, Argument, Options],
    is_list(Options),
    Plain =.. [Name, Argument].

op(map(G), M, Options, map(Goal, OnFailure), []) :-
    closure(M, G, Goal),
    on_failure(Options, OnFailure).
op(map_values(G), M, Options, map_values(Goal, OnFailure), []) :-
    closure(M, G, Goal),
    on_failure(Options, OnFailure).
op(filter(G), M, _, filter(Goal), []) :-
    closure(M, G, Goal).
op(filter_keys(G), M, _, filter_keys(Goal), []) :-
    closure(M, G, Goal).
op(flat_map(G), M, _, flat_map(Goal), []) :-
    closure(M, G, Goal).
op(keys, _, _, keys, []).
op(values, _, _, values, []).
op(type(_), _, _, type, []).
op(group_by_key, _, _, group_by_key, []).
op(reduce_by_key(G), M, Options, reduce_by_key(Goal, Partial), []) :-
    closure(M, G, Goal),
    partial(Goal, Options, Partial).
op(join(Data), _, _, join, [Data]).
op(left_join(Data), _, _, left_join, [Data]).
op(cogroup(Data), _, _, cogroup, [Data]).
op(union(Data), _, _, union, [Data]).
op(intersection(Data), _, _, intersection, [Data]).
op(distinct, _, _, distinct, []).
op(sort, _, _, sort, []).
op(sort_by(G), M, _, sort_by(Goal), []) :-
    closure(M, G, Goal).
op(top(N), _, Options, top(N), []) :-
    \+ option(by(_), Options),
    must_be(nonneg, N).
op(top(N), M, Options, top_by(Goal, N), []) :-
    option(by(G), Options),
    must_be(nonneg, N),
    closure(M, G, Goal).
op(sample(Fraction), _, Options, sample(Fraction, Seed), []) :-
    must_be(number, Fraction),
    must_be(between(0.0, 1.0), Fraction),
    option(seed(Seed), Options, 0),
    must_be(integer, Seed).
op(take(N), _, _, take(N), []) :-
    must_be(nonneg, N).
op(cache, _, _, cache, []).
op(collect, _, _, collect, []).
op(count, _, _, count, []).
op(reduce(G), M, Options, reduce(Goal, Partial), []) :-
    closure(M, G, Goal),
    partial(Goal, Options, Partial).
op(save(Dir), _, Options, Op, []) :-
    output_path(Dir, Absolute),
    (   option(format(Format), Options)
    ->  must_be(oneof([csv, jsonl, parquet]), Format),
        (   option(columns(Names), Options)
        ->  must_be(list(text), Names),
            maplist(atom_string, Columns, Names)
        ;   Columns = @(none)
        ),
        Op = save(Absolute, Format, Columns)
    ;   option(columns(_), Options)
    ->  throw(error(existence_error(option, format), context(_, 'columns are for a table')))
    ;   Op = save(Absolute)
    ).

%   The copy keeps the variables of one step's lambda apart from another's.
closure(Module0, Goal0, Module:Goal) :-
    strip_module(Module0:Goal0, Module, Plain),
    must_be(callable, Plain),
    copy_term(Plain, Goal).

on_failure(Options, OnFailure) :-
    option(on_failure(OnFailure), Options, error),
    must_be(oneof([error, skip]), OnFailure).

%   A declaration becomes part of the graph, so that it is saved with it.
partial(Goal, Options, Partial) :-
    (   option(partial(Claim), Options)
    ->  must_be(boolean, Claim),
        Partial = [partial(Claim)]
    ;   reducer_kind(Goal, [], partial)
    ->  Partial = [partial(true)]
    ;   Partial = []
    ).

known_option(Step, Option) :-
    functor(Step, Name, _),
    must_be(compound, Option),
    (   step_option(Name, Option)
    ->  true
    ;   domain_error(option_of(Name), Option)
    ).

step_option(_, takes(_)).
step_option(_, gives(_)).
step_option(map, on_failure(_)).
step_option(map_values, on_failure(_)).
step_option(reduce_by_key, partial(_)).
step_option(reduce, partial(_)).
step_option(save, format(_)).
step_option(save, columns(_)).
step_option(top, by(_)).
step_option(sample, seed(_)).

op_types(type(Qualified), _, _, Types) =>
    strip_module(Qualified, _, Type),
    Types = Type-Type.
op_types(_, Op, Options, Types), op_goal(Op, Goal, Extra) =>
    declared_types(Goal, Extra, Declared),
    append(Declared, [any], [Takes0, Gives0|_]),
    declared(takes, Options, Takes0, Takes),
    declared(gives, Options, Gives0, Gives),
    Types = Takes-Gives.
op_types(_, _, _, Types) =>
    Types = any-any.

declared(Name, Options, Default, Type) :-
    Option =.. [Name, Qualified],
    option(Option, Options, Default),
    strip_module(Qualified, _, Type).
