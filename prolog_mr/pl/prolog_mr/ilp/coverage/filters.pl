:- module(prolog_mr_coverage_filters,
          [ filtered_goal/4,            % +Key, +Memo, +Goal, -Copy
            drop_copies/1,              % +Key
            plain_rules/1,              % +Head
            rule_goals/2                % +Head, -Goals
          ]).
:- use_module(library(lists), [append/3, member/2]).
:- use_module('../../base/swi', [optimised_clause/1]).
:- use_module(join, [among/2]).
:- use_module(memo, [current_memo/2, memo_add/4, memo_count/4, memoised/4]).
:- use_module(plain, [clause_literals/3, conjunction/2]).
:- use_module(program, [control_construct/1, cuts_clause/1]).

:- public fill/6.

/** <module> Remembering which facts pass a test, inside costly rules

A _filter_ is a call of ground facts, followed by comparisons of what it found. Rules
that enumerate sets run the same few filters over and over, and discard most facts
each time. So a costly rule runs as a _copy_, in which each filter looks up the
facts that passed before. Every goal of a copy stands as deep as the original, so
both have the same solutions in the same order under any depth bound.

Copies are given up if their filters discard little, or seldom repeat a call.
*/

:- dynamic copy/3.                      % Number, Goal, Key

%!  filtered_goal(+Key, +Memo, +Goal, -Copy) is semidet.
%
%   Copy does what the pure, module-qualified Goal does. Fails if it has no filter.

filtered_goal(Key, Memo, Module:Goal, prolog_mr_coverage_filters:copy(Number, Goal, Key)) :-
    \+ trie_lookup(Memo, futile_filters, _),
    functor(Goal, Name, Arity),
    memoised(Memo, copy(Name, Arity), Number, new_copy(Key, Module, Name/Arity, Number)),
    Number \== none.

%!  drop_copies(+Key) is det.
%
%   No thread may be using the engine Key.

drop_copies(Key) :-
    forall(clause(copy(_, _, Key), _, Reference), erase(Reference)).

%!  plain_rules(+Head) is semidet.
%!  rule_goals(+Head, -Goals:list) is nondet.
%
%   To prove the module-qualified Head is just to prove the Goals of one of its clauses.

plain_rules(Module:Head) :-
    \+ control_construct(Head),
    predicate_property(Module:Head, dynamic),
    predicate_property(Module:Head, implementation_module(Module)),
    \+ predicate_property(Module:Head, ssu),
    \+ predicate_property(Module:Head, det),
    current_prolog_flag(optimise, false),
    \+ ( clause(Module:Head, Body, Reference),
         Body \== true,
         ( cuts_clause(Body) ; optimised_clause(Reference) )
       ).

rule_goals(Head, Goals) :-
    clause(Head, Body),
    clause_literals((Head :- Body), _, Goals).

new_copy(Key, Module, Predicate, Number) :-
    findall(Found, leads_to_filter(Module, [], Predicate, Found), All),
    sort(All, Predicates),
    findall(Each-New, ( member(Each, Predicates), next_number(New) ), Numbers),
    forall(( member(Name/Arity-Own, Numbers),
             functor(Head, Name, Arity),
             rule_goals(Module:Head, Goals)
           ),
           ( copied(Goals, Key, Module, Numbers, Copies),
             conjunction(Copies, Body),
             assertz((copy(Own, Head, Key) :- Body))
           )),
    (   memberchk(Predicate-First, Numbers)
    ->  Number = First
    ;   Number = none
    ).

next_number(Number) :-
    flag(prolog_mr_copies, Number, Number + 1).

% Found is on a short path of calls to a filter. A copy has no index, so callees must be small.
leads_to_filter(Module, Callers, Name/Arity, Found) :-
    Callers \= [_, _, _|_],
    \+ memberchk(Name/Arity, Callers),
    functor(Head, Name, Arity),
    plain_rules(Module:Head),
    predicate_property(Module:Head, number_of_clauses(Count)),
    (   Callers == []
    ->  Count =< 1000
    ;   Count =< 8
    ),
    Path = [Name/Arity|Callers],
    rule_goals(Module:Head, Goals),
    append(_, [Goal|Later], Goals),
    (   filter(Module, Goal, Later, _, _),
        member(Found, Path)
    ;   functor(Goal, Callee, Arguments),
        leads_to_filter(Module, Path, Callee/Arguments, Found)
    ).

filter(Module, Fact, Goals, Tests, Rest) :-
    term_variables(Fact, Variables),
    tests(Goals, Variables, Tests, Rest),
    Tests \== [],
    \+ control_construct(Fact),
    predicate_property(Module:Fact, number_of_rules(0)),
    predicate_property(Module:Fact, number_of_clauses(Count)),
    Count > 8,
    functor(Fact, Name, Arity),
    functor(Any, Name, Arity),
    \+ ( Module:Any, \+ ground(Any) ).

% One side is ground by then, so the order of variables plays no part.
tests(Goals, Variables, Tests, Rest) :-
    (   Goals = [Test|Later],
        Test =.. [Name, Left, Right],
        memberchk(Name, [@<, @>, @=<, @>=, ==, \==]),
        ( among(Variables, Left) ; among(Variables, Right) )
    ->  Tests = [Test|More],
        tests(Later, Variables, More, Rest)
    ;   Tests = [],
        Rest = Goals
    ).

copied([], _, _, _, []).
copied([Goal|Goals], Key, Module, Numbers, [Copy|Copies]) :-
    functor(Goal, Name, Arity),
    (   filter(Module, Goal, Goals, Tests, Rest)
    ->  conjunction(Tests, Test),
        looked_up(Key, Module:Goal, Test, Copy)
    ;   Rest = Goals,
        (   memberchk(Name/Arity-Number, Numbers)
        ->  Copy = copy(Number, Goal, Key)
        ;   Copy = Module:Goal
        )
    ),
    copied(Rest, Key, Module, Numbers, Copies).

% Only fill/6 goes deeper than the facts would, so it has a depth bound of its own.
looked_up(Key, Fact, Test,
          (   current_memo(Key, Memo),
              acyclic_term(Call),
              (   trie_lookup(Memo, Call, Passed)
              ->  true
              ;   call_with_depth_limit(fill(Memo, Call, Fact, Test, Row, Passed), 1 000 000, _)
              ),
              compound(Passed)
          ->  arg(_, Passed, Row)
          ;   Fact,
              Test
          )) :-
    next_number(Number),
    term_variables(Fact-Test, Variables),
    Call =.. [filter, Number|Variables],
    term_variables(Fact, Own),
    Row =.. [row|Own].

fill(Memo, Call, Fact, Test, Row, Passed) :-
    \+ trie_lookup(Memo, futile_filters, _),
    once(findnsols(256, Row, Fact, Rows)),
    length(Rows, Tried),
    (   Tried < 256
    ->  findall(Row, ( member(Row, Rows), Test ), Kept),
        compound_name_arguments(Passed, rows, Kept),
        length(Kept, Count),
        Discarded is Tried - Count
    ;   Passed-Discarded = too_many-0
    ),
    memo_add(Memo, Call, Passed, _),
    memo_count(Memo, discarded_facts, Discarded, Total),
    memo_count(Memo, filters, 1, Filters),
    (   (   Filters > 200 + Total // 3
        ;   Filters > 50 000
        )
    ->  memo_add(Memo, futile_filters, true, _)
    ;   true
    ).
