:- module(prolog_mr_coverage_memo,
          [ current_memo/2,             % ?Key, ?Memo
            engine_memo/2,              % +Key, -Memo
            drop_memo/1,                % ?Key
            memoised/4,                 % +Memo, +Term, -Value, :Goal
            memo_add/4,                 % +Memo, +Term, +Value0, -Value
            memo_count/4,               % +Memo, +Term, +Amount, -Total
            new_part/3,                 % +Memo, +Term, -Part
            part_state/5,               % ?Part, ?Type, ?Untried, ?Covered, ?Memo
            set_part_state/5,           % +Part, +Type, +Untried, +Covered, +Memo
            new_table/3,                % +Memo, +Pairs, -Table
            table_set/4,                % +Table, +N, -Set, -Memo
            memo_bytes/1                % -Bytes
          ]).
:- use_module(library(lists), [member/2]).
:- use_module('../../base/swi', [term_cells/2]).   % It shares these facts with snapshots.
:- set_prolog_flag(optimise, true).

:- meta_predicate
    memoised(+, +, -, 0).

/** <module> What the coverage engine remembers

Each engine has one _memo_ per process, shared by all threads: a trie from terms,
up to variants, to values. Threads read it without a lock. That is safe because
writers take a lock, and because a compound value is never replaced.

A _part_ is a conjunction, known by a number that is never used again.
What has been proved about it grows over time, so that lives in dynamic
predicates instead.

Everything here can be worked out again. When all memos together pass the flag
`prolog_mr_memo_bytes`, they are all dropped. Another thread may be
proving just then. What it stores is still true, and goes with the next drop.
*/

:- create_prolog_flag(prolog_mr_memo_bytes, 100 000 000, [type(integer), keep(true)]).

%!  current_memo(?Key, ?Memo) is nondet.
%!  part_state(?Part, ?Type, ?Untried, ?Covered, ?Memo) is nondet.
%
%   Part has been tried on all examples of Type but Untried, and covers Covered.

%!  table_set(+Table, +N, -Set, -Memo) is semidet.

:- dynamic
    current_memo/2,
    part_state/5,
    table_set/4.

%!  engine_memo(+Key, -Memo) is det.
%
%   Memo is the memo of the engine Key, a new one if it has none.

engine_memo(Key, Memo) :-
    (   current_memo(Key, Current)
    ->  Memo = Current
    ;   with_mutex(prolog_mr_memo, create_memo(Key, Memo))
    ).

create_memo(Key, Memo) :-
    (   current_memo(Key, Current)
    ->  Memo = Current
    ;   trie_new(Memo),
        assertz(current_memo(Key, Memo))
    ).

%!  drop_memo(?Key) is det.
%
%   Forget all that the engine Key, or every engine, has worked out.

drop_memo(Key) :-
    retractall(current_memo(Key, _)),
    forall(( member(Fact, [part_state(_, _, _, _, Memo), table_set(_, _, _, Memo)]),
             call(Fact),
             \+ current_memo(_, Memo)
           ),
           retractall(Fact)).

%!  memoised(+Memo, +Term, -Value, :Goal) is det.
%
%   Value is what Memo holds for Term. If it holds nothing, Goal computes Value.

memoised(Memo, Term, Value, Goal) :-
    (   trie_lookup(Memo, Term, Known)
    ->  Value = Known
    ;   once(Goal),
        memo_add(Memo, Term, Value, _)
    ).

%!  memo_add(+Memo, +Term, +Value0, -Value) is det.
%
%   Store Value0 for Term, unless another thread was first. Value is the winner.

memo_add(Memo, Term, Value0, Value) :-
    with_mutex(prolog_mr_memo, insert(Memo, Term, Value0, Value)).

insert(Memo, Term, Value0, Value) :-
    (   trie_lookup(Memo, Term, Known)
    ->  Value = Known
    ;   trie_property(Memo, node_count(Before)),
        trie_insert(Memo, Term, Value0),
        trie_property(Memo, node_count(After)),
        Value = Value0,
        term_cells(Value, Cells),
        Bytes is 120*(After - Before) + 8*Cells,
        charge(Bytes)
    ).

%!  memo_count(+Memo, +Term, +Amount:nonneg, -Total:nonneg) is det.
%
%   Add Amount to the counter Term, which starts at zero.

memo_count(Memo, Term, Amount, Total) :-
    with_mutex(prolog_mr_memo, increase(Memo, Term, Amount, Total)).

increase(Memo, Term, Amount, Total) :-
    (   trie_lookup(Memo, Term, Before)
    ->  Total is Before + Amount
    ;   Total = Amount
    ),
    trie_update(Memo, Term, Total).

%!  new_part(+Memo, +Term, -Part) is det.
%
%   Part is a new number for Term, unless another thread was first.

new_part(Memo, Term, Part) :-
    with_mutex(prolog_mr_memo, number_part(Memo, Term, Part)).

number_part(Memo, Term, Part) :-
    get_flag(prolog_mr_parts, Last),
    Next is Last + 1,
    set_flag(prolog_mr_parts, Next),
    insert(Memo, Term, Next, Part).

%!  new_table(+Memo, +Pairs:list(pair), -Table) is det.
%
%   Store each N-Set of Pairs for table_set/4. A big integer is read from a clause
%   many times faster than from a trie.

new_table(Memo, Pairs, Table) :-
    flag(prolog_mr_tables, Table, Table + 1),
    forall(member(N-Set, Pairs), assertz(table_set(Table, N, Set, Memo))),
    term_cells(Pairs, Cells),
    Bytes is 8*Cells,
    charge(Bytes).

%!  set_part_state(+Part, +Type, +Untried, +Covered, +Memo) is det.
%
%   Of two threads that do this at once one may lose, which only wastes its work.

set_part_state(Part, Type, Untried, Covered, Memo) :-
    (   part_state(Part, Type, _, _, _),
        retract(part_state(Part, Type, _, _, _))
    ->  Bytes = 0
    ;   Bytes is 200 + msb(Untried \/ Covered \/ 1) // 4
    ),
    asserta(part_state(Part, Type, Untried, Covered, Memo)),
    charge(Bytes).

%!  memo_bytes(-Bytes) is det.
%
%   Bytes estimates what has been stored since all memos were last dropped.

memo_bytes(Bytes) :-
    get_flag(prolog_mr_memo_bytes, Bytes).

charge(0) :-
    !.
charge(Bytes) :-
    memo_bytes(Before),
    Total is Before + Bytes,
    current_prolog_flag(prolog_mr_memo_bytes, Budget),
    (   Total =< Budget
    ->  set_flag(prolog_mr_memo_bytes, Total)
    ;   set_flag(prolog_mr_memo_bytes, 0),
        drop_memo(_),
        garbage_collect,                % Even garbage on a stack keeps a trie alive.
        garbage_collect_clauses,
        garbage_collect_atoms
    ).
