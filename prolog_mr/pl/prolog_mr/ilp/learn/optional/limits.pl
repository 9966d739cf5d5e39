:- module(prolog_mr_limits,
          [ outside_limits/3            % +Task, +Head, +Atoms
          ]).
:- use_module(library(lists), [clumped/2, member/2]).
:- use_module('../task', [task_setting/3]).

/** <module> The settings that limit the form of a clause
*/

%!  outside_limits(+Task, +Head, +Atoms:list) is semidet.
%
%   The clause has more variables beyond its Head than `newvars` allows, or uses
%   a predicate more often than `language` does.

outside_limits(Task, Head, Atoms) :-
    (   task_setting(Task, newvars, Most),
        term_variables(Head, Given),
        term_variables(Head-Atoms, All),
        length(Given, Old),
        length(All, Count),
        Count - Old > Most
    ;   task_setting(Task, language, Most),
        findall(Name/Arity, ( member(Atom, [Head|Atoms]), functor(Atom, Name, Arity) ), Used),
        msort(Used, Sorted),
        clumped(Sorted, Counts),
        member(_-Count, Counts),
        Count > Most
    ),
    !.
