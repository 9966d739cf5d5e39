:- module(prolog_mr_ranks,
          [ on_ranks/3,                 % +Ranks, :Goal, -Answers
            post/2                      % +Rank, :Goal
          ]).
:- use_module('../base/process', [this_rank/1]).
:- autoload(link, [on_several_ranks/3, post_to_other/2]).

:- meta_predicate
    on_ranks(+, 1, -),
    post(+, 0).

/** <module> Goals on any rank

A process that is alone never loads link.pl, and so never starts Python.
*/

%!  on_ranks(+Ranks:list(nonneg), :Goal, -Answers:list) is det.
%
%   Runs call(Goal, Answer) once in each of these processes, at the same
%   time. Goal must be code that they have. The first rank's error is raised.
%
%   @throws prolog_mr(lost(Cause)) if the worker processes were lost.

on_ranks([Rank], Goal, Answers), this_rank(Rank) =>
    once(call(Goal, Answer)),
    Answers = [Answer].
on_ranks(Ranks, Goal, Answers) =>
    on_several_ranks(Ranks, Goal, Answers).

%!  post(+Rank:nonneg, :Goal) is det.
%
%   From a task of a job with posts(true): has Goal run in the process of
%   Rank before the job ends. Waits only if that rank lags far behind.

post(Rank, Goal), this_rank(Rank) =>
    once(Goal).
post(Rank, Goal) =>
    post_to_other(Rank, Goal).
