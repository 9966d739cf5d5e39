:- module(prolog_mr_table_entry, []).
:- use_module(library(apply), [maplist/3]).
:- use_module(library(lists), [append/2, append/3, member/2]).
:- use_module(library(option), [option/2]).
:- use_module(library(prolog_code), [extend_goal/3]).
:- use_module('../base/origin', [error_origin/2, throw_from/2]).
:- use_module('../base/process', [process_count/1]).
:- use_module('../files/table_facts', [table_facts/2]).
:- use_module('../job/map', [map/5]).
:- use_module('../job/reducers', [closure_indicator/3]).
:- use_module('../pipeline/plan/purity', [pure_closure/2]).
:- use_module('../python/columns', []).

/** <module> What prolog_mr.tables.api calls

A frame arrives as blocks, each a list of the columns of python/columns.pl.
*/

:- public load_files/4, load_frame/4, is_pure/3, one_process/1, apply/8.

load_files(Name, Files, Options, true) :-
    table_facts(user:Name, table(Files, Options)).

load_frame(Name, Width, Blocks, true) :-
    table_facts(user:Name, frame(Width, Blocks)).

is_pure(Goal, Extra, @(Pure)) :-
    (   pure_closure(Goal, Extra)
    ->  Pure = true
    ;   Pure = false
    ).

one_process(@(Alone)) :-
    (   process_count(1)
    ->  Alone = true
    ;   Alone = false
    ).

%   apply(+Goal, +Pure, +Blocks, +Inputs, +Outputs, +OnFailure, +Options, -Answers)
%
%   Each of Answers is the one output for a row, or a tuple of them, or else the truth of Goal.
%   A job spends more on an item than most rules do on a row, so the items are whole blocks if
%   nothing could tell. A block with an error runs again by row, for the error to name its row.

apply(Goal, @(Pure), Blocks, Inputs, Outputs, OnFailure, Options, Answers) :-
    rule(Goal, Inputs, Outputs, OnFailure, Rule),
    Extra is Inputs + Outputs,
    closure_indicator(Goal, Extra, Indicator),
    (   Pure == true,
        \+ option(chunk_size(_), Options),
        \+ option(item_time_limit(_), Options)
    ->  catch(map(user:Rule, none, user:Blocks, Options, Lists), Error,
              (   forall(error_origin(Error, origin(item(Block), _, _, _, _)),
                         by_row(Rule, Indicator, [Block], Options, _)),
                  throw(Error)
              )),
        append(Lists, Answers)
    ;   by_row(Rule, Indicator, Blocks, Options, Answers)
    ).

by_row(Rule, Indicator, Blocks, Options, Answers) :-
    maplist(block_part, Blocks, Parts),
    Error = error(map_failed(_, Row), _),
    catch(map(user:Rule, none, user:parts(Parts), Options, Answers), Error,
          (   error_origin(Error, Origin),
              throw_from(error(apply_failed(Indicator, Row), _), Origin)
          )).

block_part(Columns, part(any, prolog_mr_columns:columns_rows(Columns, row))).

%   rule(+Goal, +Inputs, +Outputs, +OnFailure, -Name)
%
%   Name/2 gives the answer for a row, or the answers for a block. Clauses of the user's program
%   cost no meta-call, and reach other ranks as the rest does.

rule(Goal, InputCount, OutputCount, OnFailure, Name) :-
    length(Inputs, InputCount),
    length(Outputs, OutputCount),
    append(Inputs, Outputs, Extra),
    extend_goal(Goal, Extra, Call),
    row_body(Outputs, OnFailure, Call, Answer, Body),
    Row =.. [row|Inputs],
    variant_sha1(Row-Answer-Body, Hash),
    atom_concat(apply_, Hash, Name),
    (   current_predicate(user:Name/2)
    ->  true
    ;   OfRow =.. [Name, Row, Answer],
        assertz(user:(OfRow :- Body)),
        forall(block_clause(Name, Inputs, Answer, Body, Clause), assertz(user:Clause))
    ).

block_clause(Name, Inputs, Answer, Body, Clause) :-
    maplist(list_cell, [First|Lists], Inputs, [Tail|Tails]),
    atom_concat(Name, '_loop', Looping),
    End =.. [Looping, [], []|Tails],
    Loop =.. [Looping, First, [Answer|Answers]|Lists],
    Next =.. [Looping, Tail, Answers|Tails],
    Block = [_|_],
    OfBlock =.. [Name, Block, Answers],
    Start = prolog_mr_columns:columns_values(Block, [Tail|Tails]),
    member(Clause, [End, (Loop :- Body, Next), (OfBlock :- Start, Next)]).

list_cell([Head|Tail], Head, Tail).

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
