:- module(prolog_mr_widening,
          [ widening_search/5           % +Task, +Seed, +Pos, -Outcome, -Good
          ]).
:- use_module(library(lists), [append/3]).
:- use_module('../obstacles', [rival_covers_all/1]).
:- use_module('../task', [override_settings/3, set_task_fields/3, task_hooks/2]).
:- use_module(general_search, [general_search/5]).

/** <module> Iterative language search, for `search=ils`

A breadth-first search with `language` at 1 is followed by one at 2, and so on, for
as long as each finds a better clause than the last.
*/

%!  widening_search(+Task, +Seed, +Pos, -Outcome, -Good:list) is semidet.
%
%   As general_search/5, over all of those searches.

widening_search(Task0, Seed, Pos, Outcome, Good) :-
    task_hooks(Task0, Hooks),
    set_task_fields([hooks([limits|Hooks])], Task0, Task),
    widen(1, Task, Seed, Pos, none-0, Outcome, Good).

widen(Language, Task0, Seed, Pos, Result0-Built0, Outcome, Good) :-
    override_settings([search-bf, caching-true, language-Language], Task0, Task),
    (   rival_covers_all(Task)
    ->  [Result-Count, Met] = [none-0, []]
    ;   general_search(Task, Seed, Pos, Result-Count, Met)
    ),
    Built is Built0 + Count,
    append(Met, Later, Good),
    (   Result = rule(_, _, Label)
    ->  set_task_fields([rival(Label)], Task0, Harder),
        Wider is Language + 1,
        widen(Wider, Harder, Seed, Pos, Result-Built, Outcome, Later)
    ;   Outcome = Result0-Built,
        Later = []
    ).
