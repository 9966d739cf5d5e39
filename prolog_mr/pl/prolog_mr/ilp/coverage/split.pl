:- module(prolog_mr_coverage_split,
          [ split_clause/5,             % +Engine, +Memo, +Head, +Literals, -Parts
            general_head/3              % +Head, -General, -Equations
          ]).
:- use_module(library(lists), [append/3, member/2]).
:- use_module(program, [literal_kind/4, safe_kind/1, determinate/5]).
:- set_prolog_flag(optimise, true).

/** <module> Splitting a clause into parts that can be proved apart

A clause covers a ground example exactly if each of its parts does. The same
parts turn up in many clauses, so most are proved once.

A variable is _fixed_ if the example alone decides its value: it is an argument
of the head, or it first appears in a literal that has at most one solution for
the fixed variables before it. Literals that share any other variable belong to
one part. A part also holds the literals that fix its variables, which several
parts may therefore share:

    p(A) :- next(A,B), has(B,C), red(C), near(B,D).

has the parts `next(A,B), has(B,C), red(C)` and `next(A,B), near(B,D)` if no A
has two next/2 facts.

The first literal that may raise an error, and all after it, go into one part,
which is proved last. That literal then sees the same calls, in the same order,
as in the whole clause.

A set of head arguments and literals is a _mask_: bit P for argument P, and the
bits above those for the literals in order. In a copy of the clause, each
variable is bound to a tag that holds the mask it rests on, and either `fixed`
or a variable that all the literals of its part share.
*/

%!  split_clause(+Engine, +Memo, +Head, +Literals, -Parts) is semidet.
%
%   Parts is a list of General-Body, to be proved in that order. General is as
%   from general_head/3, and Body is a list. Fails if a literal is impure.

split_clause(Engine, Memo, Head, Literals, Parts) :-
    general_head(Head, General, Equations),
    functor(General, _, Arity),
    append(Equations, Literals, Body),
    (   Body == []
    ->  Parts = [General-[]]
    ;   findall(Masks, part_masks(Engine, Memo, General, Equations, Literals, Masks), [Masks]),
        parts(Masks, General, Arity, Body, Parts)
    ).

%!  general_head(+Head, -General, -Equations:list) is det.
%
%   General has a variable of its own for each argument. With Equations, it is Head.

general_head(Head, General, Equations) :-
    (   is_most_general_term(Head)
    ->  General = Head,
        Equations = []
    ;   Head =.. [Name|Arguments],
        general_arguments(Arguments, [], Variables, Equations),
        General =.. [Name|Variables]
    ).

general_arguments([], _, [], []).
general_arguments([Argument|Arguments], Before, [Variable|Variables], Equations) :-
    (   var(Argument),
        \+ ( member(Earlier, Before), Earlier == Argument )
    ->  Variable = Argument,
        Equations = Rest
    ;   Equations = [Variable = Argument|Rest]
    ),
    general_arguments(Arguments, [Variable|Before], Variables, Rest).

part_masks(Engine, Memo, General, Equations, Literals, Masks) :-
    General =.. [_|Arguments],
    tag_head(Arguments, 2, Bit0),
    tag_equations(Equations, Bit0, Bit, Tagged, Rest),
    tag_literals(Literals, Engine, Memo, Bit, Rest),
    masks(Tagged, Masks).

tag_head([], Bit, Bit).
tag_head(['$prolog_mr_tag'(Bit0, fixed)|Arguments], Bit0, Bit) :-
    Next is Bit0 << 1,
    tag_head(Arguments, Next, Bit).

tag_equations([], Bit, Bit, Tagged, Tagged).
tag_equations([Equation|Equations], Bit0, Bit, [_-Mask|Tagged], Rest) :-
    scan_literal(Equation, _, '$prolog_mr_tag'(Own, Class), Bit0, Mask, _, _),
    Own = Mask,
    Class = fixed,
    Next is Bit0 << 1,
    tag_equations(Equations, Next, Bit, Tagged, Rest).

tag_literals([], _, _, _, []).
tag_literals([Literal|Literals], Engine, Memo, Bit, Tagged) :-
    literal_kind(Engine, Memo, Literal, Kind),
    (   safe_kind(Kind)
    ->  Tagged = [Part-Mask|Rest],
        scan_literal(Literal, Part, '$prolog_mr_tag'(Own, Class), Bit, Mask, Inputs, Linked),
        (   Kind == facts,
            Linked == false,
            functor(Literal, Name, Arity),
            Inputs =\= (2 << Arity) - 2,
            determinate(Engine, Memo, Name, Arity, Inputs)
        ->  Own = Mask,
            Class = fixed
        ;   Own = 0,
            Class = Part
        ),
        Next is Bit << 1,
        tag_literals(Literals, Engine, Memo, Next, Rest)
    ;   tag_tail([Literal|Literals], Engine, Memo, Bit, _, Tagged)
    ).

tag_tail([], _, _, _, _, []).
tag_tail([Literal|Literals], Engine, Memo, Bit, Part, [Part-Mask|Tagged]) :-
    literal_kind(Engine, Memo, Literal, Kind),
    Kind \== impure,
    scan_literal(Literal, Part, '$prolog_mr_tag'(Own, Part), Bit, Mask, _, _),
    Own = 0,
    Next is Bit << 1,
    tag_tail(Literals, Engine, Memo, Next, Part, Tagged).

%!  scan_literal(+Literal, ?Part, +Tag, +Bit, -Mask, -Inputs, -Linked) is det.
%
%   Bind the new variables of Literal to Tag, whose mask is still unbound, and
%   join Part with the parts of its old ones, in which case Linked is `true`.
%   Inputs is the bitset of the arguments that are atomic or fixed.

scan_literal(Literal, Part, Tag, Bit, Mask, Inputs, Linked) :-
    Literal =.. [_|Arguments],
    scan(Arguments, Part, Tag, 2, Bit, Mask, 0, Inputs, false, Linked).

scan([], _, _, _, Mask, Mask, Inputs, Inputs, Linked, Linked).
scan([Argument|Arguments], Part, Tag, Position, Mask0, Mask, Inputs0, Inputs, Linked0, Linked) :-
    (   var(Argument)
    ->  Argument = Tag,
        Mask1 = Mask0, Inputs1 = Inputs0, Linked1 = Linked0
    ;   atomic(Argument)
    ->  Inputs1 is Inputs0 \/ Position,
        Mask1 = Mask0, Linked1 = Linked0
    ;   Argument = '$prolog_mr_tag'(Rests, Class)
    ->  (   var(Rests)
        ->  Mask1 = Mask0, Inputs1 = Inputs0, Linked1 = Linked0
        ;   Class == fixed
        ->  Mask1 is Mask0 \/ Rests,
            Inputs1 is Inputs0 \/ Position,
            Linked1 = Linked0
        ;   Class = Part,
            Mask1 = Mask0, Inputs1 = Inputs0, Linked1 = true
        )
    ;   compound_name_arguments(Argument, _, Inner),
        scan(Inner, Part, Tag, 0, Mask0, Mask1, 0, _, Linked0, Linked1),
        Inputs1 = Inputs0
    ),
    Next is Position << 1,
    scan(Arguments, Part, Tag, Next, Mask1, Mask, Inputs1, Inputs, Linked1, Linked).

masks(Tagged, Masks) :-
    all_masks(Tagged, All),
    sort(0, @>=, All, Descending),
    needed_masks(Descending, 0, [], Masks).

all_masks([], []).
all_masks([Part-Mask0|Tagged], [Mask|Masks]) :-
    part_mask(Tagged, Part, Mask0, Mask, Others),
    all_masks(Others, Masks).

part_mask([], _, Mask, Mask, []).
part_mask([Other-Own|Tagged], Part, Mask0, Mask, Others) :-
    (   Other == Part
    ->  Mask1 is Mask0 \/ Own,
        Others = Rest
    ;   Mask1 = Mask0,
        Others = [Other-Own|Rest]
    ),
    part_mask(Tagged, Part, Mask1, Mask, Rest).

% A literal that fixes variables needs no part of its own if a later one holds it.
needed_masks([], _, Masks, Masks).
needed_masks([Mask|Descending], Held0, Masks0, Masks) :-
    Held is Held0 \/ Mask,
    (   Held =:= Held0
    ->  needed_masks(Descending, Held, Masks0, Masks)
    ;   needed_masks(Descending, Held, [Mask|Masks0], Masks)
    ).

parts([], _, _, _, []).
parts([Mask|Masks], General, Arity, Body, [General-Chosen|Parts]) :-
    Selection is Mask >> (Arity + 1),
    select_literals(Body, Selection, Chosen),
    parts(Masks, General, Arity, Body, Parts).

select_literals([], _, []).
select_literals([Literal|Literals], Selection, Chosen) :-
    (   Selection /\ 1 =:= 1
    ->  Chosen = [Literal|Rest]
    ;   Chosen = Rest
    ),
    Later is Selection >> 1,
    select_literals(Literals, Later, Rest).
