:- module(prolog_mr_board,
          [ with_board/5,               % +Pos, +Lanes, -Board, :Goal, :Rescue
            settled_outcomes/2,         % +Board, -Outcomes
            next_turn/5,                % +Board, +Task, -Turn, -Pos, -Theory
            while_wanted/3,             % +Turn, :Search, -Outcome
            announce/1,                 % +Rule
            consequence/5,              % +Task, +Pos, +Result, -Left, -Clauses
            seeds_left/3                % +Result, +Pos, -Left
          ]).
:- use_module(library(lists), [append/2, reverse/2]).
:- use_module('../../../base/signals', [signal/2]).
:- use_module('../../../base/swi', []).         % All threads share these facts, even in snapshots.
:- use_module('../../coverage/shield', [shielded/1]).
:- use_module('../bottom', [seed_example/3]).
:- use_module('../task', [seed_admitted/1, task_pure/2]).

:- set_prolog_flag(optimise, true).

:- meta_predicate
    with_board(+, +, -, 0, 1),
    while_wanted(+, 0, -).
:- public drop_unless_wanted/0.

/** <module> Successive searches on several threads, each building on a guess

A search depends on the one before only through its result. Most searches find
their best clause early, and spend the rest of their time showing that there is no
better one. So the best so far is a good _guess_ at the result, and the next
search starts from it at once. When a guess changes, the searches that were built
on it are dropped, and their threads start again from the new one.

A _board_ holds that chain of searches. Each has a _ticket_, which is never used
again and is higher than those before it in the chain. The schedule decides only
how long the chain gets, never what is in it.
*/

%   In link(Board, Ticket, Place, Thread, Left, Clauses), the last two are the
%   consequence/5 of the guess. The end of a chain is its first fact.

:- dynamic
    link/6,
    running/2,                          % Board, Ticket
    finished/2.                         % Ticket, Outcome

%!  with_board(+Pos, +Lanes, -Board, :Goal, :Rescue) is semidet.
%
%   Run Goal once, in which Lanes threads search from the positives Pos. If it is
%   stopped, Rescue gets the outcomes that are settled by then.

with_board(Pos, Lanes, Board, Goal, Rescue) :-
    flag(prolog_mr_tickets, Id, Id + 1),
    get_time(Now),
    Deadline is Now + 2,                % Then the caller reports progress, and saves it.
    Board = board(Id, Lanes, Deadline),
    setup_call_cleanup(
        asserta(link(Id, Id, 0, none, Pos, [])),
        catch(once(Goal),
              Error,
              ( settled_outcomes(Board, Outcomes), call(Rescue, Outcomes), throw(Error) )),
        locked(drop_after(Id, -1))).

locked(Goal) :-
    sig_atomic(with_mutex(prolog_mr_board, Goal)).

%!  settled_outcomes(+Board, -Outcomes:list) is det.
%
%   Outcomes are those of the chain, up to the first search that has not ended.

settled_outcomes(board(Id, _, _), Outcomes) :-
    locked(( findall(Ticket, link(Id, Ticket, _, _, _, _), Latest),
             reverse(Latest, [_|Tickets]),
             outcomes(Tickets, Outcomes)
           )).

outcomes(Tickets, Outcomes) :-
    (   Tickets = [Ticket|Later],
        finished(Ticket, Outcome)
    ->  Outcomes = [Outcome|Rest],
        outcomes(Later, Rest)
    ;   Outcomes = []
    ).

%!  next_turn(+Board, +Task, -Turn, -Pos, -Theory:list) is semidet.
%
%   Turn is a new search at the end of the chain, with the positives Pos, after the
%   clauses Theory have been added. Fails once the chain can grow no more.

next_turn(Board, Task, Turn, Pos, Theory) :-
    repeat,
    locked(offer(Board, Task, Offer)),
    (   Offer == wait
    ->  sleep(0.0005),
        fail
    ;   !,
        Offer = search(Turn, Pos, Theory)
    ).

offer(board(Id, Lanes, Deadline), Task, Offer) :-
    once(link(Id, _, Last, _, Pos, _)),
    get_time(Now),
    (   Pos \== 0,
        (   Last < Lanes
        ;   Now < Deadline,
            Last < 256*Lanes
        )
    ->  guessed_theory(Id, Task, Theory),
        flag(prolog_mr_tickets, Ticket, Ticket + 1),
        Place is Last + 1,
        thread_self(Thread),
        consequence(Task, Pos, none, Left, Clauses),
        asserta(link(Id, Ticket, Place, Thread, Left, Clauses)),
        assertz(running(Id, Ticket)),
        Offer = search(turn(Id, Ticket, Task, Pos, none), Pos, Theory)
    ;   running(Id, _)
    ->  Offer = wait
    ;   Offer = none
    ).

guessed_theory(Id, Task, Theory) :-
    (   task_pure(Task, true)
    ->  Theory = []
    ;   findall(Clauses, link(Id, _, _, _, _, Clauses), Latest),
        reverse(Latest, Lists),
        append(Lists, Theory)
    ).

%!  while_wanted(+Turn, :Search, -Outcome) is det.
%
%   Put the Outcome of Search on the board, unless Turn is dropped first.

% Backtracking out of findall/3 takes the mark away, so a late signal finds nothing to interrupt.
while_wanted(Turn, Search, Outcome) :-
    Marked = ( b_setval(prolog_mr_turn, Turn), drop_unless_wanted, Search ),
    (   catch(shielded(findall(Outcome, Marked, [Outcome])), Error, stopped(Error, Turn))
    ->  locked(finish(Turn, Outcome))
    ;   locked(finish(Turn, undone))
    ).

% No other thread may be left waiting for this search.
stopped(Error, turn(Id, Ticket, _, _, _)) :-
    Error \== prolog_mr(unwanted_search),
    locked((   running(Id, Ticket)
           ->  Before is Ticket - 1,
               drop_after(Id, Before)
           ;   true
           )),
    throw(Error).

drop_unless_wanted :-
    (   nb_current(prolog_mr_turn, turn(Id, Ticket, _, _, _)),
        \+ running(Id, Ticket)
    ->  throw(prolog_mr(unwanted_search))
    ;   true
    ).

finish(Turn, Outcome) :-
    Turn = turn(Id, Ticket, Task, Pos, _),
    (   retract(running(Id, Ticket))
    ->  (   Outcome = Result-_
        ->  consequence(Task, Pos, Result, Left, Clauses)
        ;   Left-Clauses = 0-[]
        ),
        guess(Id, Ticket, Left, Clauses),
        assertz(finished(Ticket, Outcome))
    ;   true
    ).

%!  announce(+Rule) is det.
%
%   Rule is the new best of the search in this thread. A level that is searched
%   twice (levels.pl) meets the same rules again, which are then no news.

announce(Rule) :-
    (   nb_current(prolog_mr_turn, Turn),
        Turn = turn(Id, Ticket, Task, Pos, Top),
        Rule = rule(_, _, label(_, _, _, Value)),
        (   Top == none
        ;   Value > Top
        )
    ->  nb_setarg(5, Turn, Value),
        consequence(Task, Pos, Rule, Left, Clauses),
        locked(guess(Id, Ticket, Left, Clauses))
    ;   true
    ).

guess(Id, Ticket, Left, Clauses) :-
    (   link(Id, Ticket, Place, Thread, LeftBefore, Before),
        LeftBefore-Before \=@= Left-Clauses
    ->  drop_after(Id, Ticket),
        retractall(link(Id, Ticket, _, _, _, _)),
        asserta(link(Id, Ticket, Place, Thread, Left, Clauses))
    ;   true
    ).

drop_after(Id, Kept) :-
    (   once(link(Id, Ticket, _, Thread, _, _)),
        Ticket > Kept
    ->  retractall(link(Id, Ticket, _, _, _, _)),
        (   retract(running(Id, Ticket))
        ->  signal(Thread, drop_unless_wanted)
        ;   retractall(finished(Ticket, _))
        ),
        drop_after(Id, Kept)
    ;   true
    ).

%!  consequence(+Task, +Pos, +Result, -Left, -Clauses:list) is det.
%
%   After a search on Pos with Result, the next has the positives Left, and can
%   call Clauses too.

consequence(Task, Pos, Result, Left, Clauses) :-
    seeds_left(Result, Pos, Left),
    (   task_pure(Task, true)
    ->  Clauses = []
    ;   Result = rule(Clause, _, _)
    ->  Clauses = [Clause]
    ;   seed_admitted(Task)
    ->  Seed is lsb(Pos),
        seed_example(Task, Seed, Example),
        Clauses = [Example]
    ;   Clauses = []
    ).

%!  seeds_left(+Result, +Pos, -Left) is det.
%
%   Result is `none`, or a rule whose second argument is its cover.

seeds_left(none, Pos, Left) =>
    Left is Pos /\ (Pos - 1).
seeds_left(Rule, Pos, Left) =>
    arg(2, Rule, Covered),
    Left is Pos /\ \Covered.
