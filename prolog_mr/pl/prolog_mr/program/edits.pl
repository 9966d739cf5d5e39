:- module(prolog_mr_edits,
          [ edit_mark/2,                % +Predicate, -Mark
            edits_since/4,              % +Predicate, +Mark0, -Edits, -Mark
            apply_edits/2,              % +Edits, +Module
            large_table/3               % +Predicate, -Head, -Count
          ]).
:- use_module(library(apply), [foldl/4, maplist/2]).
:- use_module(library(lists), [member/2]).
:- use_module('../base/process', [next_id/1]).
:- use_module('../base/swi', [predicate_attribute/3]).
:- autoload(library(solution_sequences), [call_nth/2]).

/** <module> The edits of a large table, so that other ranks need not get all of it again

Once a table has been sent, a listener keeps a log of what happens to it. An edit is asserta(Fact),
assertz(Fact) or remove(Fact, Nth), Nth counting the variants of Fact. The log is given up when it
has half the size of the table, or meets a rule or a transaction.
*/

:- dynamic
    log/3,                              % Predicate, Log, Limit
    edit/3.                             % Number, Log, Edit

%!  large_table(+Predicate, -Head, -Count:positive_integer) is semidet.

large_table(Module:Name/Arity, Module:Head, Count) :-
    functor(Head, Name, Arity),
    predicate_attribute(Module:Head, number_of_clauses, Count),
    Count > 1000,
    \+ ( member(Property, [thread_local, multifile, tabled, volatile, transparent]),
         predicate_attribute(Module:Head, Property, 1)
       ).

%!  edit_mark(+Predicate, -Mark) is det.
%
%   Mark stands for the clauses of a large dynamic table as they are now. For others it is `none`.

edit_mark(Predicate, Mark) :-
    (   large_table(Predicate, Head, Count),
        predicate_attribute(Head, (dynamic), 1)
    ->  with_mutex(prolog_mr_edits, open_log(Predicate, Count, Log)),
        get_flag(Log, Edits),
        load_counts(Head, Loads),
        Mark = mark(Log, Edits, Count, Loads)
    ;   Mark = none
    ).

open_log(Predicate, _, Log) :-
    log(Predicate, Log, _),
    !.
open_log(Predicate, Count, Log) :-
    next_id(Id),
    atom_concat(prolog_mr_edits_, Id, Log),
    Limit is Count // 2,
    assertz(log(Predicate, Log, Limit)),
    prolog_listen(Predicate, edited(Predicate), [name(prolog_mr_edits)]).

% Reloading a file can replace clauses anywhere.
load_counts(Head, Loads) :-
    findall(Count,
            (   predicate_property(Head, file(File)),
                source_file_property(File, load_count(Count))
            ),
            Loads).

edited(Predicate, Action, Reference) :-
    (   Action \== retractall,
        log(Predicate, Log, Limit)
    ->  flag(Log, Number, Number + 1),
        (   Number < Limit,
            \+ current_transaction(_),
            Predicate = Module:_,
            clause(Module:Fact, true, Reference),
            action_edit(Action, Module:Fact, Reference, Edit)
        ->  assertz(edit(Number, Log, Edit))
        ;   retractall(log(Predicate, Log, _)),
            retractall(edit(_, Log, _))
        )
    ;   true
    ).

action_edit(asserta, _:Fact, _, asserta(Fact)).
action_edit(assertz, _:Fact, _, assertz(Fact)).
action_edit(retract, Module:Fact, Reference, remove(Fact, Nth)) :-
    call_nth(variant_clause(Module:Fact, Found), Nth),
    Found == Reference,
    !.

variant_clause(Module:Fact, Reference) :-
    copy_term(Fact, Pattern),
    clause(Module:Pattern, true, Reference),
    clause(Module:Found, true, Reference),
    Found =@= Fact.

%!  edits_since(+Predicate, +Mark0, -Edits:list, -Mark) is semidet.
%
%   Fails if the log does not account for all that has happened to Predicate.

edits_since(Predicate, mark(Log, From, Count0, Loads), Edits, mark(Log, End, Count, Loads)) :-
    log(Predicate, Log, _),
    large_table(Predicate, Head, Count),
    load_counts(Head, Loads),
    get_flag(Log, End),
    Last is End - 1,
    findall(Edit, ( between(From, Last, Number), edit(Number, Log, Edit) ), Edits),
    Edits \== [],
    foldl(count_edit, Edits, Count0, Count).

count_edit(remove(_, _), Count0, Count) => Count is Count0 - 1.
count_edit(_, Count0, Count) => Count is Count0 + 1.

%!  apply_edits(+Edits:list, +Module:atom) is det.

apply_edits(Edits, Module) :-
    maplist(apply_edit(Module), Edits).

apply_edit(Module, remove(Fact, Nth)) =>
    call_nth(variant_clause(Module:Fact, Reference), Nth),
    erase(Reference).
apply_edit(Module, Addition) =>
    call(Module:Addition).
