:- module(prolog_mr_saturation,
          [ saturate/4,                 % +Language, +Bounds, +Example, -Bottom
            bounded_solution/2          % +Goal, +Depth
          ]).
:- use_module(library(lists), [append/3, member/2]).
:- autoload(library(solution_sequences), [limit/2]).
:- use_module(coverage/shield, [shielded/1]).
:- autoload(redundancy, [drop_redundant/3]).

:- set_prolog_flag(optimise, true).

/** <module> Bottom clauses

The bottom clause of an example holds every literal that the modes allow and
the background proves about it. It grows in layers. Each layer calls the body
modes on the terms found so far, using at least one term of the layer before.

Each distinct term of each type has a number, from 1, that stands for one
variable of the clause. A literal is

    literal(Atom, Inputs, Outputs, Traits)

where Inputs and Outputs are lists of Number-Slot, and the slots are the
variables of Atom, as yet unshared between literals.
*/

%!  saturate(+Language, +Bounds, +Example, -Bottom) is semidet.
%
%   Bottom is bottom(Head, Body, Free, VariableCount), where Free lists the
%   positions in Body of the literals without inputs. Bounds is bounds(Module,
%   Layers, Depth). Fails if no head mode fits Example.

saturate(Language, bounds(Module, Layers, Depth), Example, bottom(Head, Body, Free, Count)) :-
    member(head(HeadMode, Modes), Language),
    copy_term(HeadMode, mode(_, Example, Atom, places(InputPlaces, OutputPlaces, Constants), Traits)),
    !,
    trie_new(Seen),
    Table = table(Seen, 0),
    number_places(InputPlaces, Table, Inputs, Found, FoundConstants),
    number_places(OutputPlaces, Table, Outputs, _, []),
    number_constants(Constants, Table, FoundConstants),
    Head = literal(Atom, Inputs, Outputs, Traits),
    make_variables(Inputs, Seen, head),
    derivation(Seen, 0, Head, _),
    fresh_terms(Found, Seen, [], Fresh),
    catch(layers(1, context(Module, Layers, Depth, Modes, Table, Outputs), Fresh, [], Derived),
          error(Formal, Where),
          throw(error(Formal, saturating(Example, Where)))),
    Table = table(_, Count),
    trie_destroy(Seen),
    (   member(mode(_, _, _, places(Needs, _, _), traits(_, Declared)), Modes),
        ( Needs == [] ; memberchk(commutative, Declared) ; memberchk(symmetric, Declared) )
    ->  drop_redundant(Derived, Body, Free)
    ;   drop_repeats(Derived, Body),
        Free = []
    ).

drop_repeats([], []).
drop_repeats([Derived|More], Body) :-
    (   Derived = repeat(_)
    ->  drop_repeats(More, Body)
    ;   Body = [Derived|Rest],
        drop_repeats(More, Rest)
    ).

%   The table is table(Seen, Count), updated in place so that it outlives
%   backtracking. The trie Seen numbers the terms, and records the literals
%   made, the terms that have a variable, and those that are in a pool.
%
%   A pool is Type-pool(New, Old, All), three lists of Number-Term, latest first.

layers(Layer, Context, Fresh, Pools0, Literals) :-
    Context = context(_, Layers, _, _, table(Seen, _), _),
    (   Layer > Layers
    ->  Literals = []
    ;   next_pools(Pools0, Fresh, Pools),
        findall(Literal-Found, layer_literal(Layer, Context, Pools, Literal, Found), Made),
        collect(Made, Seen, Literals, Rest, [], NextFresh),
        (   NextFresh == [],
            Layer > 1
        ->  Rest = []
        ;   Next is Layer + 1,
            layers(Next, Context, NextFresh, Pools, Rest)
        )
    ).

collect([], _, Literals, Literals, Fresh, Fresh).
collect([Literal-Found|Made], Seen, [Literal|Literals], Rest, Fresh0, Fresh) :-
    fresh_terms(Found, Seen, Fresh0, Fresh1),
    collect(Made, Seen, Literals, Rest, Fresh1, Fresh).

fresh_terms([], _, Fresh, Fresh).
fresh_terms([Typed|Found], Seen, Fresh0, Fresh) :-
    Typed = _-(Number-_),
    (   trie_insert(Seen, Number, input)
    ->  fresh_terms(Found, Seen, [Typed|Fresh0], Fresh)
    ;   fresh_terms(Found, Seen, Fresh0, Fresh)
    ).

next_pools([], Fresh, Pools) :-
    (   Fresh = [Type-_|_]
    ->  next_pools([Type-pool([], [], [])], Fresh, Pools)
    ;   Pools = []
    ).
next_pools([Type-pool(_, _, Old)|Pools0], Fresh, [Type-pool(New, Old, All)|Pools]) :-
    of_type(Fresh, Type, New, Others),
    append(New, Old, All),
    next_pools(Pools0, Others, Pools).

of_type([], _, [], []).
of_type([Typed|Fresh], Type, New, Others) :-
    (   Typed = Type-Entry
    ->  New = [Entry|New1],
        of_type(Fresh, Type, New1, Others)
    ;   Others = [Typed|Others1],
        of_type(Fresh, Type, New, Others1)
    ).

layer_literal(Layer, Context, Pools, Derived, Found) :-
    Context = context(Module, Layers, Depth, Modes, Table, HeadOutputs),
    Table = table(Seen, _),
    member(mode(Recall, Call, Atom, places(InputPlaces, OutputPlaces, Constants), Traits), Modes),
    functor(Call, Name, Arity),
    Turn = turn(Layer, Name, Arity),
    choose_inputs(InputPlaces, Pools, Inputs),
    all_variables(Inputs, Seen, Turn),
    catch(solution(Recall, Module:Call, Depth),
          error(Formal, Where),
          throw(error(Formal, calling(Call, Where)))),
    number_places(OutputPlaces, Table, Outputs, Found, FoundConstants),
    (   Layer >= Layers,
        HeadOutputs \== [],
        Outputs \== []
    ->  once(( member(Number-_, Outputs), memberchk(Number-_, HeadOutputs) ))
    ;   true
    ),
    make_variables(Outputs, Seen, Turn),
    number_constants(Constants, Table, FoundConstants),
    derivation(Seen, Layer, literal(Atom, Inputs, Outputs, Traits), Derived).

%   One place takes a new term. Those before it take old ones, so that no
%   combination comes twice.

choose_inputs([], _, []).
choose_inputs([Place|Places], Pools, Inputs) :-
    new_input([Place|Places], Pools, Before, After, Inputs),
    pick_all(Before, 2, Pools),
    pick_all(After, 3, Pools).

new_input([place(Type, Value, Slot)|Places], Pools, [], After, [Number-Slot|Inputs]) :-
    memberchk(Type-pool(New, _, _), Pools),
    member(Number-Value, New),
    open_inputs(Places, After, Inputs).
new_input([place(Type, Value, Slot)|Places], Pools, [Type-(Number-Value)|Before], After,
          [Number-Slot|Inputs]) :-
    new_input(Places, Pools, Before, After, Inputs).

open_inputs([], [], []).
open_inputs([place(Type, Value, Slot)|Places], [Type-(Number-Value)|Open], [Number-Slot|Inputs]) :-
    open_inputs(Places, Open, Inputs).

pick_all([], _, _).
pick_all([Type-Entry|Open], Age, Pools) :-
    memberchk(Type-Pool, Pools),
    arg(Age, Pool, Entries),
    member(Entry, Entries),
    pick_all(Open, Age, Pools).

solution(*, Goal, Depth) :-
    !,
    bounded_solution(Goal, Depth).
solution(1, Goal, Depth) :-
    !,
    bounded_solution(Goal, Depth),
    !.
solution(Recall, Goal, Depth) :-
    limit(Recall, bounded_solution(Goal, Depth)).

%!  bounded_solution(+Goal, +Depth) is nondet.

bounded_solution(Goal, Depth) :-
    shielded(call_with_depth_limit(Goal, Depth, Reached)),
    Reached \== depth_limit_exceeded.

%   A constant joins the pools like any term, but can be an input only once
%   a literal has returned it in a variable, in the turn of an earlier predicate.

all_variables([], _, _).
all_variables([Number-_|Inputs], Seen, Turn) :-
    trie_lookup(Seen, variable(Number), Since),
    Since \== Turn,
    all_variables(Inputs, Seen, Turn).

make_variables([], _, _).
make_variables([Number-_|Slots], Seen, Turn) :-
    (   trie_lookup(Seen, variable(Number), _)
    ->  true
    ;   trie_insert(Seen, variable(Number), Turn)
    ),
    make_variables(Slots, Seen, Turn).

number_places([], _, [], Found, Found).
number_places([place(Type, Value, Slot)|Places], Table, [Number-Slot|Numbered],
              [Type-(Number-Value)|Found], Rest) :-
    term_number(Table, Type, Value, Number),
    number_places(Places, Table, Numbered, Found, Rest).

number_constants([], _, []).
number_constants([Type-Value|Constants], Table, [Type-(Number-Value)|Found]) :-
    term_number(Table, Type, Value, Number),
    number_constants(Constants, Table, Found).

term_number(Table, Type, Value, Number) :-
    Table = table(Seen, Count),
    (   trie_gen(Seen, term(Type, Value), Known)
    ->  Number = Known
    ;   Number is Count + 1,
        nb_setarg(2, Table, Number),
        trie_insert(Seen, term(Type, Value), Number)
    ).

%   Derived is Literal the first time, and repeat(Literal) when another mode or
%   layer gives it again. Fails for a mere duplicate solution.

derivation(Seen, Layer, Literal, Derived) :-
    Literal = literal(Atom, Inputs, Outputs, traits(Template-_, _)),
    (   \+ \+ ( name_slots(Inputs),
                name_slots(Outputs),
                trie_insert(Seen, literal(Atom), true),
                trie_insert(Seen, literal(Atom, Layer, Template), true)
              )
    ->  Derived = Literal
    ;   \+ \+ ( name_slots(Inputs),
                name_slots(Outputs),
                trie_insert(Seen, literal(Atom, Layer, Template), true)
              ),
        Derived = repeat(Literal)
    ).

name_slots([]).
name_slots([Number-'$variable'(Number)|Slots]) :-
    name_slots(Slots).

:- multifile prolog:message//1.

prolog:message(error(Formal, Where)) -->
    { subsumes_term(saturating(_, calling(_, _)), Where),
      Where = saturating(Example, calling(Call, Context))
    },
    prolog:translate_message(error(Formal, Context)),
    [ nl, 'while calling ~q'-[Call],
      nl, 'for the bottom clause of the example ~q'-[Example]
    ].
