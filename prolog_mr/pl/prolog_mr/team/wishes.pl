:- module(prolog_mr_wishes,
          [ wanted/3,                   % ?Job, ?Queue, ?Who
            wish_for_work/3,            % +Job, +Queue, +Who
            wish_for_report/1,          % +Job
            withdraw_wishes/2,          % +Job, ?Who
            grant_wishes/3              % +Job, +Most, -Queues
          ]).

/** <module> What busy workers are asked for

A worker's loop looks here after every item, because cost can jump anywhere in the input.
*/

%!  wanted(?Job, ?Queue, ?Who) is nondet.
%
%   Who is idle and waits at Queue for a part of Job. With Queue `none`, it wants a report only.
%   Only this module changes it.

:- dynamic wanted/3.

%!  wish_for_work(+Job:integer, +Queue, +Who) is det.
%!  wish_for_report(+Job:integer) is det.
%!  withdraw_wishes(+Job:integer, ?Who) is det.

wish_for_work(Job, Queue, Who) :-
    (   wanted(Job, _, Who)
    ->  true
    ;   assertz(wanted(Job, Queue, Who))
    ).

wish_for_report(Job) :-
    wish_for_work(Job, none, owner).

withdraw_wishes(Job, Who) :-
    retractall(wanted(Job, _, Who)).

%!  grant_wishes(+Job:integer, +Most:integer, -Queues:list) is det.
%
%   The caller is about to report, and to send work to each of at most Most Queues.

grant_wishes(Job, Most, Queues) :-
    withdraw_wishes(Job, owner),
    claim(Most, Job, Queues).

claim(Most, Job, Queues) :-
    (   Most > 0,
        retract(wanted(Job, Queue, _)),
        Queue \== none
    ->  Queues = [Queue|Rest],
        Left is Most - 1,
        claim(Left, Job, Rest)
    ;   Queues = []
    ).
