:- module(prolog_mr_unfold,
          [ goal_step/4,                % +Module, +Goal, +Counts0, -Step
            leading_goals/3,            % +Goal, -Goals, ?Later
            uncommitted/2,              % +Goal, -Freed
            more_alternatives/1,        % +Goal
            keep_closed/1,              % +Goal
            forget_unfoldings/0,
            viable/1                    % +Goal
          ]).
:- use_module(library(apply), [foldl/4, foldl/6]).
:- use_module(library(lists), [append/3, member/2, reverse/2, selectchk/3]).
:- use_module(library(prolog_code), [comma_list/2, extend_goal/3]).
:- autoload(library(clpfd), [fd_size/2]).
:- use_module('../base/ownership', [user_module/1]).
:- use_module('../program/image', [predicate_clause/2]).

:- meta_predicate
    whole(0),
    again(0).

/** <module> What a goal stands for, one step deep

A predicate's clauses become a single body without cuts:

    p(X) :- g(X), !, a(X).          p(A) :- (   A = X, g(X)
    p(X) :- b(X).                           ->  a(X)
    p(0).                                   ;   ( A = Y, b(Y) ; A = 0 )
                                            ).

Such a body runs as it is, and can be cut apart at any disjunction. Two wrappers, which only call
their goal, advise whoever does that. whole(Goal) must not be opened. again(Goal) is the
alternative that goes round a loop, so it is no smaller than the choice that it belongs to.
*/

:- public whole/1, again/1.

whole(Goal) :- call(Goal).
again(Goal) :- call(Goal).

:- thread_local unfolding/3.            % Head, Module, body(Body) or `none`

%!  goal_step(+Module:atom, +Goal, +Counts0:list(pair), -Step) is det.
%
%   Step is one of these, in which all goals are qualified:
%
%     - goals(Goals, Counts): Goal is the conjunction of Goals
%     - or(Left, Right)
%     - test(Goal): it ends at once, without a choice
%     - call(Called): only running it will tell
%     - worn(Called): its predicate has been opened too often
%
%   Counts has `Name-Times` for the predicates opened on the way here. A worn one is a
%   computation, a long generator or an endless recursion, and is better called.

goal_step(Module, Goal, _, Step), ( var(Goal) ; Goal = _:_ ) =>
    Step = call(Module:Goal).
goal_step(_, true, Counts, Step) =>
    Step = goals([], Counts).
goal_step(Module, (A, B), Counts, Step) =>
    Step = goals([Module:A, Module:B], Counts).
goal_step(Module, (If -> Then ; Else), Counts, Step) =>
    (   \+ passes(If, _)
    ->  Goals = [Module:Else]
    ;   passes(If, Whole),
        Whole == true
    ->  Goals = [Module:Then]
    ;   Goals = [prolog_mr_unfold:whole(Module:(If -> Next = Then ; Next = Else)), Module:Next]
    ),
    Step = goals(Goals, Counts).
goal_step(Module, (If *-> Then ; Else), Counts, Step) =>
    Step = goals([prolog_mr_unfold:whole(Module:(If *-> Next = Then ; Next = Else)), Module:Next],
                 Counts).
goal_step(Module, (Left ; Right), _, Step), Left \= _:_ =>
    Step = or(Module:Left, Module:Right).
goal_step(Module, (If -> Then), Counts, Step) =>
    Step = goals([Module:once(If), Module:Then], Counts).
goal_step(Module, (If *-> Then), Counts, Step) =>
    Step = goals([Module:call(If), Module:Then], Counts).
goal_step(prolog_mr_unfold, whole(Goal), _, Step) =>
    Step = call(Goal).
goal_step(prolog_mr_unfold, again(Goal), Counts, Step) =>
    Step = goals([Goal], Counts).
goal_step(_, Goal, _, Step), test(Goal) =>
    Step = test(Goal).
goal_step(clpfd, Goal, _, Step), functor(Goal, Name, Arity), labeling_helper(Name, Arity) =>
    Step = test(clpfd:Goal).
goal_step(Module, Goal, Counts, Step),
        called(Goal, Module, Called),
        predicate_property(Module:Goal, built_in),
        without_cuts(Called, Body) =>
    Step = goals([Module:Body], Counts).
goal_step(Module, Goal, Counts0, Step) =>
    (   callable(Goal),
        unfolded(Goal, Module, body(Body))
    ->  (   counted(Goal, Module, Counts0, Counts)
        ->  Step = goals([Body], Counts)
        ;   Step = worn(Module:Goal)
        )
    ;   Step = call(Module:Goal)
    ).

% Binding a constrained variable can run anything. The user may redefine what ISO does not define.
test(A = B) =>
    \+ ( unifiable(A, B, Bindings), member(Variable = _, Bindings), attvar(Variable) ).
test(Result is _) =>
    \+ attvar(Result).
test(Goal) =>
    functor(Goal, Name, Arity, _),
    tests(Arity, Names),
    memberchk(Name, Names).

tests(0, [true, fail]).
tests(1, [var, nonvar, integer, number, atom, atomic, compound]).
tests(2, [<, >, =<, >=, =:=, =\=, ==, \==, @<, @>, @=<, @>=]).

labeling_helper(fd_get, 3).
labeling_helper(fd_must_be_list, 1).
labeling_helper(maplist, 2).
labeling_helper(maplist, 3).
labeling_helper(must_be, 2).
labeling_helper(order_dom_next, 3).
labeling_helper(select_var, 4).

called(phrase(Grammar, List), Module, Called) =>
    called(phrase(Grammar, List, []), Module, Called).
called(phrase(Grammar, List, Rest), Module, Called) =>
    forall(member(End, [List, Rest]), ( var(End) ; End = [] ; End = [_|_] )),
    called(call(Grammar, List, Rest), Module, Called),
    \+ predicate_property(Module:Called, built_in),
    predicate_property(Module:Called, defined).
called(Goal, _, Called) =>
    compound(Goal),
    compound_name_arguments(Goal, call, [Closure|Extra]),
    strip_module(Closure, _, Plain),
    callable(Plain),
    extend_goal(Closure, Extra, Called).

% Labeling ends by itself, however many variables it passes.
counted(_, clpfd, Counts, Counts) :-
    !.
counted(Goal, _, Counts0, [Name-Times|Counts]) :-
    functor(Goal, Name, _, _),
    (   selectchk(Name-Before, Counts0, Counts)
    ->  Before < 300,
        Times is Before + 1
    ;   Counts = Counts0,
        Times = 1
    ).

%!  leading_goals(+Goal, -Goals:list, ?Later:list) is det.
%
%   Goals are the qualified Goal, with the conjunction at its start taken apart, and then Later.

leading_goals(Qualified, Goals, Later) :-
    strip_module(Qualified, Module, Goal),
    (   nonvar(Goal),
        Goal = (First, Second)
    ->  leading_goals(Module:First, Goals, [Module:Second|Later])
    ;   nonvar(Goal),
        Goal = call(Called),
        \+ cuts(Called)
    ->  leading_goals(Module:Called, Goals, Later)
    ;   Goals = [Module:Goal|Later]
    ).

%!  uncommitted(+Goal, -Freed) is semidet.
%
%   Goal commits to a solution as its last act. Freed has the same first solution, and does not.

uncommitted(once(Goal), Freed) => Freed = call(Goal).
uncommitted((If -> Then), Freed), trivial(Then) => Freed = call(If).
uncommitted((If -> Then ; Else), Freed), trivial(Then) => Freed = (call(If) ; Else).
uncommitted(_, _) => fail.

trivial(Goal) :-
    phrase(conjuncts(Goal), Goals),
    forall(member(Each, Goals), Each == true).

%!  more_alternatives(+Goal) is semidet.
%
%   Goal, the right side of a disjunction, goes on with the same choice.

more_alternatives(Qualified) :-
    strip_module(Qualified, Module, Goal),
    goes_on(Goal, Module).

goes_on((_ ; _), _) =>
    true.
goes_on(again(clpfd:(_:whole(_:(neq_num(Variable, _), _)), _)), prolog_mr_unfold) =>
    fd_size(Variable, Values),
    Values > 2.
goes_on(Goal, Module) =>
    Module == prolog_mr_unfold,
    Goal = again(_).

%!  keep_closed(+Goal) is det.
%!  forget_unfoldings is det.
%
%   This thread no longer opens the predicate of Goal; and forgets what it knew of the program.

keep_closed(Module:Goal) :-
    functor(Goal, Name, Arity, Type),
    functor(Head, Name, Arity, Type),
    retractall(unfolding(Head, Module, _)),
    assertz(unfolding(Head, Module, none)).

forget_unfoldings :-
    retractall(unfolding(_, _, _)).

unfolded(Goal, Module, Unfolding) :-
    (   unfolding(Goal, Module, Known)
    ->  Unfolding = Known
    ;   functor(Goal, Name, Arity, Type),
        functor(Head, Name, Arity, Type),
        (   predicate_body(Module, Head, Body)
        ->  assertz(unfolding(Head, Module, body(Body)))
        ;   assertz(unfolding(Head, Module, none))
        ),
        unfolded(Goal, Module, Unfolding)
    ).

predicate_body(Module, Head, Definer:(Qualifying, Body)) :-
    predicate_property(Module:Head, number_of_clauses(Count)),
    Count =< 100,
    predicate_property(Module:Head, implementation_module(Definer)),
    functor(Head, Name, Arity),
    (   user_module(Definer)
    ->  \+ predicate_property(Definer:Head, number_of_rules(0))
    ;   searching_library(Definer, Indicators),
        memberchk(Name/Arity, Indicators)
    ),
    \+ ( member(Property, [det, tabled, wrapped(_)]), predicate_property(Definer:Head, Property) ),
    as_received(Module, Head, Received, Qualifying),
    functor(Any, Name, Arity),
    catch(findall(Clause, predicate_clause(Definer:Any, Clause), Clauses),
          error(permission_error(_, _, _), _),
          fail),
    (   predicate_property(Definer:Head, ssu)
    ->  NoMatch = prolog_mr_unfold:whole(Definer:Received)
    ;   NoMatch = fail
    ),
    reverse(Clauses, Backwards),
    foldl(clause_before(Received), Backwards, NoMatch, Plain),
    \+ simple_loop(Plain, Name/Arity),
    advised(Plain, Definer, Name/Arity, Body).

% It only tests, and calls itself in one place at most. There is no tree in it to split.
simple_loop(Body, Name/Arity) :-
    \+ forks(Body, clauses),
    findall(Goal, ( part(Body, Goal), \+ ( nonvar(Goal), test(Goal) ) ), Calls),
    (   Calls = [Call]
    ->  callable(Call),
        functor(Call, Name, Arity, _)
    ;   Calls == []
    ).

% Body has a choice inside a clause.
forks((A ; B), clauses) => ( forks(A, inside) ; forks(B, clauses) ).
forks((A ; _), inside), A \= (_ -> _) => true.
forks(Body, _) => control(Body, A, B, _, _, _), ( forks(A, inside) ; forks(B, inside) ).

part(Body, Goal) :-
    (   control(Body, A, B, _, _, _)
    ->  ( part(A, Goal) ; part(B, Goal) )
    ;   Goal = Body
    ).

searching_library(lists, [permutation/2, perm/2]).
searching_library(apply, [maplist/2, maplist/3, maplist/4, maplist_/2, maplist_/3, maplist_/4]).
searching_library(clpfd, [ label/1, labeling/2, indomain/1, label/5, label/8,
                           choice_order_variable/7
                         ]).

% Qualifying gives the arguments of a meta-predicate the module of its caller.
as_received(Module, Head, Received, Qualifying) :-
    (   predicate_property(Module:Head, meta_predicate(Declaration))
    ->  Declaration =.. [Name|Kinds],
        Head =.. [Name|Arguments],
        foldl(received(Module), Kinds, Arguments, Qualified, true, Qualifying),
        Received =.. [Name|Qualified]
    ;   \+ predicate_property(Module:Head, transparent),
        Received = Head,
        Qualifying = true
    ).

received(Module, Kind, Argument, Received, Goal0, Goal) :-
    (   ( integer(Kind) ; memberchk(Kind, [:, ^, //]) )
    ->  Received = Owner:Plain,
        Goal = (Goal0, strip_module(Module:Argument, Owner, Plain))
    ;   Received = Argument,
        Goal = Goal0
    ).

%   clause_before(+Goal, +Clause, +Later, -Body) is semidet.
%
%   Body tries Clause on Goal, and then Later. The compiler moves a unification at the start of a
%   guard into the head, where it means something else, so such a rule is left alone.

clause_before(Goal, (Left => Body0), Later, Body) =>
    comma_list(Left, [Qualified|Guards]),
    Guards \= [_ = _|_],
    strip_module(Qualified, _, Head),
    comma_list(Guard, [subsumes_term(Head, Goal), Head = Goal|Guards]),
    without_cuts(Body0, Then),
    Body = (Guard -> Then ; Later).
clause_before(Goal, (Qualified :- Body0), Later, Body) =>
    strip_module(Qualified, _, Head),
    before((Goal = Head, Body0), Later, Body).
clause_before(_, ?=>(_, _), _, _) =>
    fail.
clause_before(Goal, Fact, Later, Body) =>
    clause_before(Goal, (Fact :- true), Later, Body).

%   without_cuts(+Goal, -Body) is semidet.
%   before(+Goal, +Later, -Body) is semidet.
%
%   Body means `call((Goal ; Later))`. Fails if a cut inside a branch of Goal could cut off Later.

without_cuts(Goal, Body) :-
    before(Goal, fail, Body).

before(Goal, Later, Body) :-
    phrase(conjuncts(Goal), Goals),
    (   append(Front, [Cutting|Back], Goals),
        cuts(Cutting)
    ->  (   Cutting == !
        ->  comma_list(If, [true|Front]),
            comma_list(Rest, [true|Back]),
            without_cuts(Rest, Then),
            otherwise(Later, (If -> Then), Body)
        ;   Later == fail,
            once(( append(Cut, Free, Goals), \+ ( member(After, Free), cuts(After) ) )),
            comma_list(Closed, Cut),
            comma_list(Body, [(call(Closed) *-> true ; fail)|Free])
        )
    ;   otherwise(Later, (true, Goal), Body)
    ).

otherwise(fail, Goal, Body) => Body = Goal.
otherwise(Later, Goal, Body) => Body = (Goal ; Later).

conjuncts(Goal) -->
    (   { nonvar(Goal), Goal = (A, B) }
    ->  conjuncts(A),
        conjuncts(B)
    ;   [Goal]
    ).

cuts(!) => true.
cuts(_:Goal) => cuts(Goal).
cuts((_ -> Then)) => cuts(Then).
cuts((_ *-> Then)) => cuts(Then).
cuts((A, B)) => once(( cuts(A) ; cuts(B) )).
cuts((A ; B)) => once(( cuts(A) ; cuts(B) )).
cuts(_) => fail.

%   advised(+Plain, +Module, +Predicate, -Body) is det.
%
%   Adds the wrappers. In CLP(FD) the propagators that neq_num/2 wakes wait outside the term. And
%   the values of a domain must be passed over without trying each on the variable.

advised((neq_num(Var, Value), do_queue, Rest), clpfd, _, Body) =>
    Body = prolog_mr_unfold:again(clpfd:( prolog_mr_unfold:whole(clpfd:( neq_num(Var, Value),
                                                                         do_queue
                                                                       )),
                                          Rest
                                        )).
advised(domain_direction_element(Domain, Order, Var), clpfd, _, Body) =>
    Body = (domain_direction_element(Domain, Order, Value), Var = Value).
advised((A ; B), Module, Predicate, Body),
        A \= (_ -> _), A \= (_ *-> _), B \= (_ ; _),
        calls(B, Predicate), \+ calls(A, Predicate) =>
    Body = (A ; prolog_mr_unfold:again(Module:B)).
advised(Plain, Module, Predicate, Body), control(Plain, A0, B0, Control, A, B) =>
    Body = Control,
    advised(A0, Module, Predicate, A),
    advised(B0, Module, Predicate, B).
advised(Plain, _, _, Body) =>
    Body = Plain.

calls(Body, Name/Arity) :-
    part(Body, Goal),
    callable(Goal),
    functor(Goal, Name, Arity, _),
    !.

control(Goal, A0, B0, Control, A, B) :-
    compound(Goal),
    compound_name_arguments(Goal, Name, [A0, B0]),
    memberchk(Name, [',', ;, ->, *->]),
    compound_name_arguments(Control, Name, [A, B]).

%!  viable(+Goal) is semidet.
%
%   Fails only if Goal surely does, by the tests with which it begins.

viable(Goal) :-
    \+ \+ catch(passes(Goal, _), error(_, _), true).

% Whole is true if nothing but tests was seen.
passes(prolog_mr_unfold:again(Goal), Whole) =>
    passes(Goal, Whole).
passes(_:Goal, Whole) =>
    passes(Goal, Whole).
passes(call(Goal), _) =>
    passes(Goal, _).
passes((A, B), Whole) =>
    passes(A, First),
    (   First == true
    ->  passes(B, Whole)
    ;   true
    ).
passes((A ; B), _) =>
    once(( viable(A) ; viable(B) )).
passes((If -> _), _) =>
    passes(If, _).
passes(Goal, Whole) =>
    (   nonvar(Goal),
        test(Goal)
    ->  call(Goal),
        Whole = true
    ;   true
    ).
