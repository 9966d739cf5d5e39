:- module(prolog_mr_coverage_program,
          [ pure_goal/2,                % +Engine, +Goal
            literal_kind/4,             % +Engine, +Memo, +Literal, -Kind
            safe_kind/1,                % +Kind
            determinate/5,              % +Engine, +Memo, +Name, +Arity, +Inputs
            control_construct/1,        % +Goal
            cuts_clause/1               % +Goal
          ]).
:- use_module(library(apply), [foldl/4]).
:- use_module(library(lists), [member/2]).
:- use_module(builtins, [builtin_effect/3, builtin_goals/4, number_guard/2]).
:- use_module(changes, [watch/2, restless/2]).
:- use_module(fields, [engine_depth/2, engine_key/2, engine_module/2]).
:- use_module(memo, [engine_memo/2, memo_add/4, memoised/4]).

/** <module> What the background's predicates can do

A walk over the clauses that a literal can reach tells which shortcuts leave its
answers as they are. The _kind_ of a literal is one of:

  - `facts`: its predicate has only ground facts.
  - rule(Effect, Height, Size): Effect is `safe` or `risky`, as in builtins.pl.
    A proof goes at most Height levels deep, counting its own, which is `inf`
    for recursion. Size is the number of calls in the rules it can reach.
  - `impure`: it has side effects, or reads state that we cannot follow.
*/

%!  pure_goal(+Engine, +Goal) is semidet.
%
%   Goal's answers depend only on its arguments and on the background's clauses.

pure_goal(Engine, Goal) :-
    engine_key(Engine, Key),
    engine_memo(Key, Memo),
    literal_kind(Engine, Memo, Goal, Kind),
    Kind \== impure.

%!  literal_kind(+Engine, +Memo, +Literal, -Kind) is det.

literal_kind(Engine, Memo, Literal, Kind) :-
    (   callable(Literal)
    ->  functor(Literal, Name, Arity, _),
        (   trie_lookup(Memo, kind(Name, Arity), Known)
        ->  true
        ;   predicate_kind(Engine, Memo, Name, Arity, Known),
            memo_add(Memo, kind(Name, Arity), Known, _)
        ),
        (   Known == by_arguments
        ->  memoised(Memo, kind(Literal), Kind, goal_kind(Engine, Memo, Literal, Kind))
        ;   Kind = Known
        )
    ;   Kind = impure
    ).

%!  safe_kind(+Kind) is semidet.
%
%   A literal of Kind always ends, without an error.

safe_kind(facts).
safe_kind(rule(safe, _, _)).

predicate_kind(Engine, Memo, Name, Arity, Kind) :-
    engine_module(Engine, Module),
    functor(Goal, Name, Arity),
    (   (   control_construct(Goal)
        ;   predicate_property(Module:Goal, built_in)
        ;   builtin_goals(Module:Goal, _, _, _)
        )
    ->  Kind = by_arguments
    ;   goal_kind(Engine, Memo, Goal, Rule),
        (   Rule = rule(safe, 1, 0),
            \+ ( Module:Goal, \+ ground(Goal) )
        ->  Kind = facts
        ;   Kind = Rule
        )
    ).

%!  control_construct(+Goal) is semidet.
%
%   Goal is compiled into the clause that holds it, rather than called.

control_construct((_, _)).
control_construct((_ ; _)).
control_construct((_ -> _)).
control_construct((_ *-> _)).
control_construct(\+ _).
control_construct(_:_).

goal_kind(_, _, Goal, impure) :-
    cuts_clause(Goal),
    !.
goal_kind(Engine, Memo, Goal, Kind) :-
    engine_key(Engine, Key),
    engine_module(Engine, Module),
    engine_depth(Engine, Depth),
    findall(Step, goal_step(Goal, Module, 0, [], Step), Steps),
    reach(Steps, Key, Memo, [], Reached),
    findall(Step, reached_step(Memo, Reached, Step), Deeper),
    (   reaches(impure, Steps, Deeper)
    ->  Kind = impure
    ;   forall(member(Predicate, Reached), watch(Key, Predicate)),
        foldl(step_height(Memo, []), Steps, 1, Height),
        (   (   reaches(risky, Steps, Deeper)
            ;   Height > 10 000,
                Depth > 10 000                  % The stack may end before the bound.
            )
        ->  Effect = risky
        ;   Effect = safe
        ),
        foldl(add_size(Memo), Reached, 0, Size),
        Kind = rule(Effect, Height, Size)
    ).

%!  cuts_clause(+Goal) is semidet.
%
%   Goal may cut the clause that holds it.

cuts_clause(Goal) :-
    nonvar(Goal),
    (   Goal == !
    ->  true
    ;   control_construct(Goal),
        arg(_, Goal, Part),
        cuts_clause(Part)
    ).

reaches(Effect, Steps, Deeper) :-
    (   memberchk(builtin(Effect, _), Steps)
    ->  true
    ;   memberchk(builtin(Effect, _), Deeper)
    ).

reach([], _, _, Reached, Reached).
reach([Step|Steps], Key, Memo, Reached0, Reached) :-
    (   Step = call(Predicate, _),
        \+ memberchk(Predicate, Reached0)
    ->  memoised(Memo, steps(Predicate), Size-Inner,
                 predicate_steps(Key, Predicate, Size-Inner)),
        reach(Inner, Key, Memo, [Predicate|Reached0], Reached1)
    ;   Reached1 = Reached0
    ),
    reach(Steps, Key, Memo, Reached1, Reached).

reached_step(Memo, Reached, Step) :-
    member(Predicate, Reached),
    trie_lookup(Memo, steps(Predicate), _-Steps),
    member(Step, Steps).

add_size(Memo, Predicate, Size0, Size) :-
    trie_lookup(Memo, steps(Predicate), Own-_),
    Size is Size0 + Own.

step_height(_, _, builtin(_, Levels), Height0, Height) =>
    max_levels(Height0, Levels, Height).
step_height(Memo, Callers, call(Predicate, Levels), Height0, Height) =>
    (   memberchk(Predicate, Callers)
    ->  Own = inf
    ;   memoised(Memo, height(Predicate), Own,
                 predicate_height(Memo, Callers, Predicate, Own))
    ),
    add_levels(Levels, Own, Total),
    max_levels(Height0, Total, Height).

predicate_height(Memo, Callers, Predicate, Height) :-
    trie_lookup(Memo, steps(Predicate), _-Steps),
    foldl(step_height(Memo, [Predicate|Callers]), Steps, 0, Below),
    add_levels(1, Below, Height).

max_levels(A, B, Max) :-
    (   A < B
    ->  Max = B
    ;   Max = A
    ).

add_levels(A, B, Sum) :-
    (   integer(A),
        integer(B)
    ->  Sum is A + B
    ;   Sum = inf
    ).

%!  predicate_steps(+Key, +Predicate, -Summary) is det.
%
%   Summary is Size-Steps: the number of calls in Predicate's rules, and the set
%   of them. A step is builtin(Effect, Height) or call(Predicate, LevelsAbove).

predicate_steps(Key, Module:Name/Arity, Size-Steps) :-
    functor(Head, Name, Arity),
    (   (   restless(Key, Module:Name/Arity)
        ;   opaque(Module:Head)
        )
    ->  All = [builtin(impure, 1)]
    ;   findall(Step, rule_step(Module:Head, Step), All)
    ),
    length(All, Size),
    sort(All, Steps).

opaque(Head) :-
    member(Property, [foreign, built_in, thread_local, tabled, transparent, wrapped(_)]),
    predicate_property(Head, Property).
opaque(Head) :-
    \+ predicate_property(Head, dynamic),
    current_prolog_flag(protect_static_code, true).

rule_step(Head, builtin(risky, 0)) :-
    predicate_property(Head, ssu).
rule_step(Head, builtin(risky, 0)) :-
    predicate_property(Head, det).
rule_step(Head, Step) :-
    \+ predicate_property(Head, number_of_rules(0)),
    predicate_property(Head, implementation_module(Module)),
    clause(Head, Body),
    Body \== true,
    goal_step(Body, Module, 0, [], Step).

%!  goal_step(+Goal, +Module, +Levels, +Numbers, -Step) is nondet.
%
%   Goal, standing Levels below the top of its body, takes Step.

goal_step(Goal, Module, _, _, Step), \+ ( callable(Goal), atom(Module) ) =>
    Step = builtin(impure, 1).
goal_step(Module:Goal, _, Levels, Numbers, Step) =>
    goal_step(Goal, Module, Levels, Numbers, Step).
goal_step((First, Rest), Module, Levels, Numbers, Step) =>
    (   goal_step(First, Module, Levels, Numbers, Step)
    ;   nonvar(First),
        number_guard(First, Number),
        predicate_property(Module:First, built_in)
    ->  goal_step(Rest, Module, Levels, [Number|Numbers], Step)
    ;   goal_step(Rest, Module, Levels, Numbers, Step)
    ).
goal_step(Goal, Module, Levels, Numbers, Step),
        builtin_goals(Module:Goal, Effect, Inside, Goals) =>
    add_levels(Levels, Inside, Deeper),
    (   Step = builtin(Effect, Deeper)
    ;   member(Inner, Goals),
        goal_step(Inner, Module, Deeper, Numbers, Step)
    ).
goal_step(Goal, Module, Levels, Numbers, Step),
        builtin_effect(Goal, Numbers, Effect),
        \+ users_own(Module:Goal) =>
    (   predicate_property(Module:Goal, foreign)
    ->  add_levels(Levels, 1, Height)
    ;   Height = inf
    ),
    Step = builtin(Effect, Height).
goal_step(Goal, Module, Levels, _, Step) =>
    (   predicate_property(Module:Goal, defined)
    ->  functor(Goal, Name, Arity, _),
        Step = call(Module:Name/Arity, Levels)
    ;   Step = builtin(impure, 1)
    ).

users_own(Goal) :-
    Goal = _:Plain,
    \+ control_construct(Plain),
    predicate_property(Goal, defined),
    predicate_property(Goal, implementation_module(Module)),
    \+ module_property(Module, class(system)),
    \+ module_property(Module, class(library)).

%!  determinate(+Engine, +Memo, +Name, +Arity, +Inputs:integer) is semidet.
%
%   No two facts of Name/Arity agree on all the argument positions in the bitset
%   Inputs, unless they are the same. The predicate's kind must be `facts`. A
%   very large one does not qualify, as the check would have to copy it.

determinate(Engine, Memo, Name, Arity, Inputs) :-
    memoised(Memo, determinate(Name, Arity, Inputs), Answer,
             scan_facts(Engine, Name, Arity, Inputs, Answer)),
    Answer == true.

scan_facts(Engine, Name, Arity, Inputs, Answer) :-
    engine_module(Engine, Module),
    functor(Fact, Name, Arity),
    Fact =.. [_|Arguments],
    inputs(Arguments, Inputs, Given),
    (   predicate_property(Module:Fact, number_of_clauses(Count)),
        Count =< 200 000,
        setup_call_cleanup(
            trie_new(Seen),
            \+ ( Module:Fact, conflicts(Seen, Given, Fact) ),
            trie_destroy(Seen))
    ->  Answer = true
    ;   Answer = false
    ).

inputs([], _, []).
inputs([Argument|Arguments], Inputs0, Given) :-
    Inputs is Inputs0 >> 1,
    (   Inputs /\ 1 =:= 1
    ->  Given = [Argument|Rest]
    ;   Given = Rest
    ),
    inputs(Arguments, Inputs, Rest).

conflicts(Seen, Given, Fact) :-
    (   trie_lookup(Seen, Given, Earlier)
    ->  Earlier \== Fact
    ;   trie_insert(Seen, Given, Fact),
        fail
    ).
