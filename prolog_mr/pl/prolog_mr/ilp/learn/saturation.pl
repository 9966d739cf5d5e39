:- module(prolog_mr_saturation,
          [ saturate/5,                 % +Language, +Layers, :WarmUp, +Example, -Bottom
            derivations/5,              % +Language, +Layers, :WarmUp, +Example, -Derivations
            mode_solution/2,            % +Recall, +Goal
            bounded_solution/2          % +Goal, +Depth
          ]).
:- use_module(library(lists), [append/3, member/2]).
:- autoload(library(aggregate), [aggregate_all/3]).
:- autoload(library(solution_sequences), [limit/2]).
:- use_module('../coverage/shield', [shielded/1]).
:- autoload(redundancy, [drop_redundant/3]).

:- set_prolog_flag(optimise, true).

:- meta_predicate
    saturate(+, +, 1, +, -),
    derivations(+, +, 1, +, -).
:- public traced/2.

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

%!  saturate(+Language, +Layers, :WarmUp, +Example, -Bottom) is semidet.
%
%   Bottom is bottom(Head, Body, Free, VariableCount), where Free lists the
%   positions in Body of the literals without inputs. The Call of each body mode
%   is ready to run. Before a layer makes several calls of `costly` modes,
%   WarmUp gets them as a list of Recall-Call. Fails if no head mode fits Example.

saturate(Language, Layers, WarmUp, Example, bottom(Head, Body, Free, Count)) :-
    derive(Language, Layers, WarmUp, Example, Ranked, derivations(Head, Derived, Count)),
    (   Ranked == true
    ->  drop_redundant(Derived, Body, Free)
    ;   Body = Derived,
        Free = []
    ).

%!  derivations(+Language, +Layers, :WarmUp, +Example, -Derivations) is semidet.
%
%   As saturate/5, but Derivations is derivations(Head, Derived, VariableCount),
%   where Derived is still to go through redundancy.pl.

derivations(Language, Layers, WarmUp, Example, Derivations) :-
    derive(Language, Layers, WarmUp, Example, true, Derivations).

derive(Language, Layers, WarmUp, Example, Ranked, Derivations) :-
    member(head(HeadMode, Modes), Language),
    copy_term(HeadMode, Fitted),
    arg(2, Fitted, Example),
    !,
    Run = run(Fitted, Modes, Layers, WarmUp, Ranked),
    (   \+ ( member(mode(_, _, _, _, traits(_, Traits)), Modes), memberchk(class(opaque), Traits) ),
        catch(derive(Run, hashed, Derivations), open_term, fail)
    ->  true
    ;   derive(Run, ground, Derivations)
    ).

derive(run(HeadMode, Modes, Layers, WarmUp, Ranked), Terms, derivations(Head, Derived, Count)) :-
    HeadMode = mode(_, Example, Atom, places(Given, Wanted, Constants), Traits),
    needs(Modes, Constants, Ranked, Guarded),
    trie_new(Seen),
    Table = table(Seen, 0, Terms, Ranked, Guarded),
    number_places(Given, Table, Inputs, Found, FoundConstants),
    number_places(Wanted, Table, Outputs, _, []),
    number_constants(Constants, Table, FoundConstants),
    forall(( member(Number-_, Outputs), \+ memberchk(Number-_, Inputs) ),
           trie_update(Seen, awaited(Number), true)),
    Head = literal(Atom, Inputs, Outputs, Traits),
    make_variables(Inputs, Seen, head),
    derivation(Table, 0, Head, _),
    fresh_terms(Found, Seen, [], Fresh),
    catch(layers(1, context(Layers, WarmUp, Modes, Table, Wanted-Outputs), Fresh, [], Derived),
          error(Formal, Where),
          throw(error(Formal, saturating(Example, Where)))),
    arg(2, Table, Count),
    trie_destroy(Seen).

%   The table is table(Seen, Count, Terms, Ranked, Guarded), updated in place so
%   that it outlives backtracking. The trie Seen numbers the terms, and records the
%   literals made and the terms that are in a pool. If Ranked, repeated literals
%   are kept for redundancy.pl. If Guarded, pools hold constants, and Seen also
%   records the terms that have a variable.
%
%   Terms is `ground` until a term with a variable is numbered, and then `open`.
%   Without side effects, a quicker attempt comes first, where it is `hashed`. That
%   keeps only the hash of a compound, and gives up at a term with a variable.
%
%   A pool is Type-pool(New, Old, All), three lists of Number-Term, latest first.

needs(Modes, HeadConstants, Ranked, Guarded) :-
    (   Ranked == true
    ->  true
    ;   member(mode(_, _, _, places(Inputs, _, _), traits(_, Traits)), Modes),
        (   Inputs == []
        ;   Traits \== [],
            ( memberchk(commutative, Traits) ; memberchk(symmetric, Traits) )
        )
    ->  Ranked = true
    ;   Ranked = false
    ),
    (   HeadConstants == [],
        \+ memberchk(mode(_, _, _, places(_, _, [_|_]), _), Modes)
    ->  Guarded = false
    ;   Guarded = true
    ).

layers(Layer, Context, Fresh, Pools0, Literals) :-
    Context = context(Layers, WarmUp, Modes, table(Seen, _, _, _, _), _),
    (   Layer > Layers
    ->  Literals = []
    ;   next_pools(Pools0, Fresh, Pools),
        warm_up(WarmUp, Modes, Pools),
        findall(Literal-Found, layer_literal(Layer, Context, Pools, Literal, Found), Made),
        collect(Made, Seen, Literals, Rest, [], NextFresh),
        (   NextFresh == [],
            Layer > 1
        ->  Rest = []
        ;   Next is Layer + 1,
            layers(Next, Context, NextFresh, Pools, Rest)
        )
    ).

warm_up(WarmUp, Modes, Pools) :-
    (   memberchk(mode(_, _, _, _, traits(_, [costly|_])), Modes),
        findall(Recall-Call,
                ( member(mode(Recall, Call, _, places(Places, _, _), traits(_, [costly|_])), Modes),
                  choose_inputs(Places, Pools, _)
                ),
                Calls),
        Calls = [_, _|_]
    ->  call(WarmUp, Calls)
    ;   true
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

%   If the head has outputs, the last layer keeps a literal with outputs only if
%   it supplies one of them.

layer_literal(Layer, Context, Pools, Derived, Found) :-
    Context = context(_, _, Modes, _, _),
    member(Mode, Modes),
    (   Layer > 1,
        Mode = mode(_, _, _, places([], _, _), traits(_, Traits)),
        Context = context(_, _, _, table(_, _, hashed, _, _), _),
        \+ memberchk(class(tabled), Traits)
    ->  once(mode_literal(Mode, Layer, Context, Pools, Derived, Found))     % All are repeats.
    ;   mode_literal(Mode, Layer, Context, Pools, Derived, Found)
    ).

mode_literal(mode(Recall, Call, Atom, places(Given, Wanted, Constants), Traits), Layer,
             context(Layers, _, _, Table, HeadPlaces-HeadOutputs), Pools, Derived, Found) :-
    Table = table(Seen, _, Terms, _, Guarded),
    (   Layer >= Layers,
        HeadOutputs \== [],
        Wanted \== []
    ->  Filter = Terms
    ;   Filter = none
    ),
    choose_inputs(Given, Pools, Inputs),
    (   Guarded == true
    ->  functor(Atom, Name, Arity),
        Turn = turn(Layer, Name, Arity),
        all_variables(Inputs, Seen, Turn)
    ;   true
    ),
    mode_solution(Recall, Call),
    (   Filter == hashed
    ->  supplies(Wanted, HeadPlaces)
    ;   true
    ),
    number_places(Wanted, Table, Outputs, AllFound, FoundConstants),
    (   Layer < Layers
    ->  Found = AllFound
    ;   Found = [],
        (   Filter == none
        ->  true
        ;   once(( member(Number-_, Outputs), memberchk(Number-_, HeadOutputs) ))
        )
    ),
    (   Guarded == true
    ->  make_variables(Outputs, Seen, Turn),
        number_constants(Constants, Table, FoundConstants)
    ;   FoundConstants = []
    ),
    derivation(Table, Layer, literal(Atom, Inputs, Outputs, Traits), Derived).

%   Most answers of the last layer need no number to be ruled out.

supplies([place(Type, Value, _)|Places], HeadPlaces) :-
    (   ground(Value),
        \+ memberchk(place(Type, Value, _), HeadPlaces)
    ->  supplies(Places, HeadPlaces)
    ;   true
    ).

%   One place takes a new term. Those before it take old ones, so that no
%   combination comes twice.

choose_inputs([], _, []).
choose_inputs([place(Type, Value, Slot)], Pools, [Number-Slot]) :-
    !,
    memberchk(Type-pool(New, _, _), Pools),
    member(Number-Value, New).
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

%!  mode_solution(+Recall, +Goal) is nondet.

mode_solution(*, Goal) :-
    !,
    call(Goal).
mode_solution(1, Goal) :-
    !,
    call(Goal),
    !.
mode_solution(Recall, Goal) :-
    limit(Recall, Goal).

%   traced(+Literal, +Goal): as Goal, but an error names Literal.

traced(Literal, Goal) :-
    catch(Goal, error(Formal, Where), throw(error(Formal, calling(Literal, Where)))).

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

%   An answer may hold variables. It is then the latest term that it unifies with. An
%   output of the head dates from when a literal of the body first returns it.

term_number(Table, Type, Value, Number) :-
    Table = table(Seen, Count, hashed, _, _),
    !,
    (   atomic(Value)
    ->  Key = term(Type, Value)
    ;   ground(Value)
    ->  variant_sha1(Value, Hash),
        Key = hash(Type, Hash)
    ;   throw(open_term)
    ),
    (   trie_lookup(Seen, Key, Known)
    ->  Number = Known
    ;   Number is Count + 1,
        nb_setarg(2, Table, Number),
        trie_insert(Seen, Key, Number)
    ).
term_number(Table, Type, Value, Number) :-
    Table = table(Seen, Count, Terms, _, _),
    (   Terms == ground,
        trie_lookup(Seen, term(Type, Value), Known)
    ->  Number = Known
    ;   \+ ( Terms == ground, ground(Value) ),
        aggregate_all(max(Date, Known),
                      ( trie_gen(Seen, term(Type, Value), Known), term_date(Seen, Known, Date) ),
                      max(_, Number))
    ->  once(trie_gen(Seen, term(Type, Value), Number))
    ;   Number is Count + 1,
        nb_setarg(2, Table, Number),
        trie_insert(Seen, term(Type, Value), Number),
        (   ground(Value)
        ->  true
        ;   nb_setarg(3, Table, open)
        )
    ),
    (   trie_delete(Seen, awaited(Number), _)
    ->  Returned is Count + 0.5,
        trie_insert(Seen, returned(Number), Returned)
    ;   true
    ).

term_date(Seen, Number, Date) :-
    (   trie_lookup(Seen, returned(Number), Returned)
    ->  Date = Returned
    ;   Date = Number
    ).

%   Derived is Literal the first time. If the table is ranked, it is
%   repeat(Literal) when another mode or layer gives it again.

derivation(table(Seen, _, _, Ranked, _), Layer, Literal, Derived) :-
    Literal = literal(Atom, Inputs, Outputs, traits(Template-_, _)),
    (   Ranked == true
    ->  first_time(Seen, Inputs, Outputs, literal(Atom, Layer, Template))
    ;   true
    ),
    (   first_time(Seen, Inputs, Outputs, literal(Atom))
    ->  Derived = Literal
    ;   Ranked == true,
        Derived = repeat(Literal)
    ).

first_time(Seen, Inputs, Outputs, Key) :-
    \+ \+ ( name_slots(Inputs),
            name_slots(Outputs),
            trie_insert(Seen, Key, true)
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
