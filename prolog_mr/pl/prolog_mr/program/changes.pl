:- module(prolog_mr_changes,
          [ user_versions/1,            % -Versions
            changed_since/2             % +Versions, -Changes
          ]).
:- use_module(reach, [predicate_version/2]).
:- use_module('../base/ownership', [own_predicate/2, user_module/1]).

/** <module> Which of the user's predicates a goal has changed
*/

%!  user_versions(-Versions:list(pair)) is det.
%!  changed_since(+Versions:list(pair), -Changes:list) is det.
%
%   Changes has change(Predicate, Old, New) for each of the user's
%   predicates that has another version now. Thread-local ones are left out.

user_versions(Versions) :-
    findall((Module:Name/Arity)-Version,
            (   user_module(Module),
                own_predicate(Module, Head),
                \+ predicate_property(Module:Head, thread_local),
                functor(Head, Name, Arity),
                predicate_version(Module:Name/Arity, Version)
            ),
            Unordered),
    sort(Unordered, Versions).

changed_since(Before, Changes) :-
    user_versions(After),
    changes(After, Before, Changes).

changes([], _, []).
changes([Predicate-New|After], Before0, Changes) :-
    earlier_version(Before0, Predicate, Old, Before),
    (   Old == New
    ->  Changes = Rest
    ;   Changes = [change(Predicate, Old, New)|Rest]
    ),
    changes(After, Before, Rest).

earlier_version([Other-_|Before0], Predicate, Old, Before), Other @< Predicate =>
    earlier_version(Before0, Predicate, Old, Before).
earlier_version([Predicate-Version|Before0], Predicate, Old, Before) =>
    Old = Version,
    Before = Before0.
earlier_version(Before0, _, Old, Before) =>
    Old = undefined,
    Before = Before0.
