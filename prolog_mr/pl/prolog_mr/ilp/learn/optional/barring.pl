:- module(prolog_mr_barring,
          [ barring_search/3,           % +Task, :Search, -Outcome
            with_barred/3,              % +Keys, +Task0, -Task
            barred/3                    % +Criteria, +Best, +Child
          ]).
:- use_module(library(ordsets), [ord_memberchk/2, ord_union/3]).
:- use_module('../acceptance', [criteria_data/3]).
:- use_module('../task', [override_settings/3, task_setting/3]).
:- use_module('../../coverage/plain', [clause_literals/3]).
:- use_module(children, [child_data/3]).
:- use_module(covers, [too_few_positives/3]).

:- meta_predicate barring_search(+, 2, -).

/** <module> The clauses that `caching` bars from later searches

A short clause that once covered too few positives is never tried again. That matters
with `minposfrac`, since its share of the positives left can grow. The setting `barred`
of a task has the keys of those clauses, and `newly_barred` is a trie for more.
*/

%!  barring_search(+Task, :Search, -Outcome) is semidet.
%
%   call(Search, Task, Result-Built) is a search, and Outcome is barred(Keys, Result)-Built.

barring_search(Task0, Search, barred(Keys, Result)-Built) :-
    trie_new(Trie),
    override_settings([newly_barred-Trie], Task0, Task),
    call(Search, Task, Result-Built),
    findall(Key, trie_gen(Trie, Key), Found),
    sort(Found, Keys).

%!  with_barred(+Keys:list, +Task0, -Task) is det.

with_barred(Keys, Task0, Task) :-
    barred_keys(Task0, Old),
    ord_union(Old, Keys, All),
    override_settings([barred-All], Task0, Task).

barred_keys(Task, Keys) :-
    (   task_setting(Task, barred, Keys)
    ->  true
    ;   Keys = []
    ).

%!  barred(+Criteria, +Best, +Child) is semidet.
%
%   Child was barred by an earlier search, or is from now on.

barred(Criteria, Best, Child) :-
    criteria_data(task, Criteria, Task),
    task_setting(Task, newly_barred, Trie),
    child_data(clause, Child, Clause),
    clause_literals(Clause, Head, Atoms),
    length([Head|Atoms], Length),
    task_setting(Task, cache_clauselength, Longest),
    Length =< Longest,
    variant_sha1(Clause, Key),
    barred_keys(Task, Keys),
    (   ord_memberchk(Key, Keys)
    ->  true
    ;   too_few_positives(Criteria, Best, Child),
        ignore(trie_insert(Trie, Key))
    ).
