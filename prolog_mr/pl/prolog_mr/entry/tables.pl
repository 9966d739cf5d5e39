:- module(prolog_mr_table_entry, []).
:- use_module(library(apply), [maplist/3]).
:- use_module(library(lists), [append/3]).
:- use_module('../base/origin', [error_origin/2, throw_from/2]).
:- use_module('../files/table_facts', [table_facts/2]).
:- use_module('../job/map', [map/5]).
:- use_module('../job/reducers', [closure_indicator/3]).
:- use_module('../program/reach', [reach_has/2, reachable/2]).
:- use_module('../python/columns', []).

/** <module> What prolog_mr.tables.api calls

A frame arrives as blocks, each a list of the columns of python/columns.pl.
*/

:- public load_files/4, load_frame/4, is_pure/3, apply/7.

load_files(Name, Files, Options, true) :-
    table_facts(user:Name, table(Files, Options)).

load_frame(Name, Width, Blocks, true) :-
    table_facts(user:Name, frame(Width, Blocks)).

is_pure(Goal, Extra, @(Pure)) :-
    reachable([closure(Goal, Extra)], Reach),
    (   reach_has(Reach, impure)
    ->  Pure = false
    ;   Pure = true
    ).

%   apply(+Goal, +Blocks, +Inputs, +Outputs, +OnFailure, +Options, -Answers)
%
%   Each of Answers is the one output for a row, or a tuple of them, or else the truth of Goal.

apply(Goal, Blocks, Inputs, Outputs, OnFailure, Options, Answers) :-
    row_rule(Goal, Inputs, Outputs, OnFailure, Rule),
    maplist(block_part, Blocks, Parts),
    Error = error(map_failed(_, Row), _),
    catch(map(user:Rule, none, user:parts(Parts), Options, Answers), Error,
          (   error_origin(Error, Origin),
              Extra is Inputs + Outputs,
              closure_indicator(Goal, Extra, Indicator),
              throw_from(error(apply_failed(Indicator, Row), _), Origin)
          )).

block_part(Columns, part(any, prolog_mr_columns:columns_rows(Columns, row))).

% A clause of the user's program costs no meta-call, and reaches other ranks as the rest does.
row_rule(Goal, InputCount, OutputCount, OnFailure, Rule) :-
    length(Inputs, InputCount),
    length(Outputs, OutputCount),
    append(Inputs, Outputs, Extra),
    strip_module(Goal, Module, Closure),
    Closure =.. Given,
    append(Given, Extra, Whole),
    Call =.. Whole,
    row_body(Outputs, OnFailure, Module:Call, Answer, Body),
    Row =.. [row|Inputs],
    variant_sha1(Row-Answer-Body, Hash),
    atom_concat(apply_, Hash, Rule),
    Head =.. [Rule, Row, Answer],
    (   current_predicate(user:Rule/2)
    ->  true
    ;   assertz(user:(Head :- Body))
    ).

row_body([], _, Call, Answer, Body) =>
    Body = ( Call -> Answer = @(true) ; Answer = @(false) ).
row_body(Outputs, OnFailure, Call, Answer, Body) =>
    answer(Outputs, Found),
    (   OnFailure == null
    ->  maplist(null, Outputs, Nulls),
        answer(Nulls, None),
        Body = ( Call -> Answer = Found ; Answer = None )
    ;   Body = ( Call -> Answer = Found )
    ).

answer([Output], Answer) => Answer = Output.
answer(Outputs, Answer) => Answer =.. [-|Outputs].

null(_, @(none)).

:- multifile prolog:error_message//1.

prolog:error_message(apply_failed(Indicator, Row)) -->
    [ '~q has no solution for ~p'-[Indicator, Row], nl,
      'Pass on_failure="null" to give such rows nulls.'
    ].
