:- module(prolog_mr_check,
          [ check_graph/1               % +Nodes
          ]).
:- use_module(library(apply), [foldl/4, maplist/2, maplist/3]).
:- use_module(library(assoc), [empty_assoc/1, get_assoc/3, put_assoc/4]).
:- use_module(library(error), [domain_error/2, existence_error/2]).
:- use_module(library(prolog_code), [extend_goal/3]).
:- autoload(library(terms), [mapsubterms/3]).
:- use_module(graph, [op_goal/3]).
:- use_module(plan, [at_step/3]).
:- use_module(types, [type_fits/2]).

/** <module> The checks made before anything runs
*/

%!  check_graph(+Nodes) is det.
%
%   Every goal exists with the arity that its step calls it with, and the
%   declared types fit from step to step.
%
%   @error existence_error(procedure, Name/Arity) or item_type(Wanted, Given),
%   with the context pipeline_step(Path, Step).

check_graph(Nodes) :-
    empty_assoc(Types),
    foldl(check_node, Nodes, Types, _).

check_node(node(Id, Op, Inputs, step(Path, Takes0, Gives0)), Types0, Types) :-
    maplist(input_type(Types0), Inputs, Given),
    copy_term(Takes0-Gives0, Takes-Gives),
    at_step(Path, Op,
            ( check_goal(Op),
              output_type(Op, Given, Takes, Gives, Type)
            )),
    put_assoc(Id, Types0, Type, Types).

input_type(Types, Id, Type) :-
    get_assoc(Id, Types, Known),
    copy_term(Known, Type).

check_goal(Op), op_goal(Op, Module:Closure, Extra) =>
    closure_exists(Module, Closure, Extra).
check_goal(source(facts(Module:Name/Arity, _))) =>
    closure_exists(Module, Name, Arity).
check_goal(_) =>
    true.

closure_exists(_, Closure, _), \+ callable(Closure) =>
    true.
closure_exists(_, Module:Closure, Extra) =>
    (   atom(Module)
    ->  closure_exists(Module, Closure, Extra)
    ;   true
    ).
closure_exists(Module, Head>>Body, Extra), parameters(Head, Parameters) =>
    length(Parameters, Taken),
    (   Taken =< Extra
    ->  Left is Extra - Taken,
        closure_exists(Module, Body, Left)
    ;   domain_error(lambda_parameters(Extra), Head>>Body)
    ).
closure_exists(Module, Goal, 0), control(Goal, Goals) =>
    maplist(goal_exists(Module), Goals).
closure_exists(Module, Closure, Extra) =>
    length(Arguments, Extra),
    extend_goal(Closure, Arguments, Goal),
    (   predicate_property(Module:Goal, defined)
    ->  true
    ;   functor(Goal, Name, Arity),
        (   Module == user
        ->  existence_error(procedure, Name/Arity)
        ;   existence_error(procedure, Module:Name/Arity)
        )
    ).

goal_exists(Module, Goal) :-
    closure_exists(Module, Goal, 0).

parameters(Head, Parameters) :-
    nonvar(Head),
    (   Head = _/Parameters
    ->  true
    ;   Parameters = Head
    ),
    is_list(Parameters).

control((A, B), [A, B]).
control((A ; B), [A, B]).
control((A -> B), [A, B]).
control(\+ A, [A]).

%   output_type(+Op, +InputTypes, +Takes, +Gives, -Type)
output_type(python(Op), Items0, Takes, Gives, Type) =>
    (   Items0 = [Left, Right],         % To Python, an atom and a string are both a str.
        mapsubterms(any_text, Right, Widened)
    ->  Items = [Left, Widened]
    ;   Items = Items0
    ),
    output_type(Op, Items, Takes, Gives, Type).
output_type(source(Source), _, _, _, Type) =>
    source_type(Source, Type).
output_type(Op, [Item], Takes, Gives, Type), replaces_item(Op) =>
    expect(Item, Takes),
    Type = Gives.
output_type(map_values(_, _), [Item], Takes, Gives, Type) =>
    expect(Item, Key-Value),
    expect(Value, Takes),
    Type = Key-Gives.
output_type(filter_keys(_), [Item], Takes, _, Type) =>
    expect(Item, Key-Value),
    expect(Key, Takes),
    Type = Key-Value.
output_type(keys, [Item], _, _, Type) =>
    expect(Item, Type-_).
output_type(values, [Item], _, _, Type) =>
    expect(Item, _-Type).
output_type(group_by_key, [Item], _, _, Type) =>
    expect(Item, Key-Value),
    Type = Key-list(Value).
output_type(reduce_by_key(_, _), [Item], Takes, Gives, Type) =>
    expect(Item, Key-Value),
    expect(list(Value), Takes),
    Type = Key-Gives.
output_type(reduce(_, _), [Item], Takes, Gives, Type) =>
    expect(list(Item), Takes),
    Type = Gives.
output_type(join, Items, _, _, Type) =>
    matching_keys(Items, Key, Left, Right),
    Type = Key-(Left-Right).
output_type(left_join, Items, _, _, Type) =>
    matching_keys(Items, Key, Left, _),
    Type = Key-(Left-any).
output_type(cogroup, Items, _, _, Type) =>
    matching_keys(Items, Key, Left, Right),
    Type = Key-(list(Left)-list(Right)).
output_type(union, [Left, Right], _, _, Type) =>
    (   Left =@= Right
    ->  Type = Left
    ;   Type = any
    ).
output_type(intersection, [Left, Right], _, _, Type) =>
    comparable(Left, Right),
    Type = Left.
output_type(_, [Item], Takes, _, Type) =>
    expect(Item, Takes),
    (   Item == any
    ->  Type = Takes
    ;   Type = Item
    ).

any_text(Type, any) :-
    atom(Type),
    memberchk(Type, [atom, string]).

replaces_item(map(_, _)).
replaces_item(flat_map(_)).
replaces_item(type).

matching_keys([LeftItem, RightItem], Key, Left, Right) :-
    expect(LeftItem, Key-Left),
    expect(RightItem, RightKey-Right),
    comparable(Key, RightKey).

comparable(Left, Right) :-
    (   type_fits(Left, Right)
    ->  true
    ;   expect(Right, Left)
    ).

expect(Given, Wanted) :-
    (   type_fits(Given, Wanted)
    ->  true
    ;   throw(error(item_type(Wanted, Given), _))
    ).

source_type(range(First, Last, _), Type), min(First, Last) > 0 => Type = positive_integer.
source_type(range(First, Last, _), Type), min(First, Last) =:= 0 => Type = nonneg.
source_type(range(_, _, _), Type) => Type = integer.
source_type(files(Data), Type), functor(Data, lines, _) => Type = string.
source_type(files(Data), Type), functor(Data, Name, _), memberchk(Name, [csv, table]) =>
    Type = row.
source_type(_, Type) => Type = any.
