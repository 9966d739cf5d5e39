:- module(prolog_mr_helpers,
          [ goals_to_list/2, list_to_goals/2, clause_to_list/2, list_to_clause/2,
            goals_to_clause/2, split_clause/3, nlits/2, in/2,
            aleph_member/2, aleph_member1/2, aleph_member2/2, aleph_append/3, aleph_reverse/2,
            aleph_delete/3, aleph_delete1/3, aleph_delete_all/3, aleph_delete_list/3,
            aleph_remove_nth/4, aleph_subset1/2, intersects/2,
            aleph_ord_union/3, aleph_ord_subtract/3, aleph_ord_intersection/3,
            aleph_ord_subset/2, aleph_ord_disjoint/2,
            concat/2, inf/1, sum/2, sumsq/2, mean/2, sd/2, min_in_list/2, max_in_list/2,
            aleph_random/1, random/2, normal/3,
            p_message/1, p1_message/1, pp_dclause/1, aleph_writeq/1
          ]).
:- autoload(library(apply), [exclude/3, foldl/4]).
:- autoload(library(listing), [portray_clause/1]).
:- autoload(library(lists), [ append/3, max_list/2, member/2, min_list/2, nth1/4, reverse/2,
                              select/3, selectchk/3, subset/2, sum_list/2 ]).
:- autoload(library(ordsets), [ ord_disjoint/2, ord_intersection/3, ord_subset/2, ord_subtract/3,
                                ord_union/3 ]).

/** <module> Aleph's utility predicates

Aleph shares its module with the problem, so people's prune/1, cost/3 and refine/2
call these as if they were built in. They answer as Aleph's do.
*/

% Clauses

goals_to_list(Goals, List) :-
    (   nonvar(Goals),
        Goals = (First, Rest)
    ->  goals_to_list(Rest, Later)
    ;   First = Goals,
        Later = []
    ),
    (   First == true
    ->  List = Later
    ;   List = [First|Later]
    ).

list_to_goals([Goal|Goals], Conjunction) :-
    (   Goals == []
    ->  Conjunction = Goal
    ;   Conjunction = (Goal, Rest),
        list_to_goals(Goals, Rest)
    ).

clause_to_list(Clause, [Head|Goals]) :-
    split_clause(Clause, Head, Body),
    goals_to_list(Body, Goals).

list_to_clause([Head|Goals], (Head :- Body)) :-
    (   Goals == []
    ->  Body = true
    ;   list_to_goals(Goals, Body)
    ).

goals_to_clause(Goals, Clause) :-
    (   Goals = (Head, Body)
    ->  Clause = (Head :- Body)
    ;   Clause = Goals
    ).

split_clause(Clause, Head, Body) :-
    (   Clause = (Left :- Right)
    ->  Head-Body = Left-Right
    ;   Head-Body = Clause-true
    ).

nlits(Clause, Count) :-
    (   ( Clause = (_ :- Rest) ; Clause = (_, Rest) )
    ->  nlits(Rest, Others),
        Count is Others + 1
    ;   Count = 1
    ).

in(Clause, Literal) :-
    split_clause(Clause, Head, Body),
    ( goals_to_list(Head, Literals) ; goals_to_list(Body, Literals) ),
    member(Literal, Literals).

% Lists

aleph_member(Element, List) :- member(Element, List).
aleph_member1(Element, List) :- memberchk(Element, List).
aleph_member2(Element, List) :- once(( member(Other, List), Other == Element )).
aleph_append(Back, Front, List) :- append(Front, Back, List).
aleph_reverse(List, Reversed) :- reverse(List, Reversed).
aleph_delete(Element, List, Rest) :- select(Element, List, Rest).
aleph_delete1(Element, List, Rest) :- selectchk(Element, List, Rest).
aleph_delete_all(Element, List, Rest) :- exclude(==(Element), List, Rest).
aleph_remove_nth(Place, List, Element, Rest) :- once(nth1(Place, List, Element, Rest)).
aleph_subset1(Part, Whole) :- subset(Part, Whole).
intersects(List, Other) :- once(( member(Element, List), memberchk(Element, Other) )).

aleph_delete_list([], List, List).
aleph_delete_list([Element|Elements], List0, List) :-
    (   selectchk(Element, List0, List1)
    ->  aleph_delete_list(Elements, List1, List)
    ;   aleph_delete_list(Elements, List0, List)
    ).

aleph_ord_union(Set, Other, Union) :- ord_union(Set, Other, Union).
aleph_ord_subtract(Set, Other, Rest) :- ord_subtract(Set, Other, Rest).
aleph_ord_intersection(Set, Other, Common) :- ord_intersection(Set, Other, Common).
aleph_ord_subset(Part, Whole) :- ord_subset(Part, Whole).
aleph_ord_disjoint(Set, Other) :- ord_disjoint(Set, Other).

concat(Parts, Whole) :-
    atomic_list_concat(Parts, Text),
    atom_codes(Text, Codes),
    name(Whole, Codes).

% Numbers

inf(1.0e10).

sum(Numbers, Sum) :- sum_list(Numbers, Sum).
min_in_list(Numbers, Least) :- min_list(Numbers, Least).
max_in_list(Numbers, Most) :- max_list(Numbers, Most).

sumsq(Numbers, Sum) :-
    foldl(add_square, Numbers, 0, Sum).

add_square(Number, Sum0, Sum) :-
    Sum is Sum0 + Number*Number.

mean(Numbers, Mean) :-
    sum_list(Numbers, Sum),
    length(Numbers, Count),
    Mean is Sum / Count.

sd(Numbers, Deviation) :-
    length(Numbers, Count),
    (   Count =:= 1
    ->  Deviation = 0.0
    ;   sum_list(Numbers, Sum),
        sumsq(Numbers, Squares),
        Deviation is sqrt(max(0, Squares - Sum*Sum/Count) / (Count - 1))
    ).

% Chance

aleph_random(Fraction) :-
    Fraction is random_float.

normal(Mean, Deviation, Value) :-
    Value is Mean + Deviation * sqrt(-2*log(random_float)) * cos(2*pi*random_float).

random(Value, normal(Mean, Deviation)) =>
    (   var(Value)
    ->  normal(Mean, Deviation, Value)
    ;   number(Value)
    ).
random(Value, Distribution), var(Value) =>
    aleph_random(Point),
    drawn(Distribution, Point, Value).
random(Value, Distribution) =>
    once(( member(Probability-Value, Distribution), Probability > 0 )).

drawn([Probability-First|Rest], Point, Value) :-
    (   ( Point < Probability ; Rest == [] )
    ->  Value = First
    ;   Beyond is Point - Probability,
        drawn(Rest, Beyond, Value)
    ).

% Output

p_message(Term) :- format('[~p]~n', [Term]).
p1_message(Term) :- format('[~p] ', [Term]).
pp_dclause(Clause) :- portray_clause(Clause).
aleph_writeq(Term) :- writeq(Term).
