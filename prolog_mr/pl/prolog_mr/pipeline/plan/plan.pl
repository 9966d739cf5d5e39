:- module(prolog_mr_plan,
          [ make_plan/2, plan_nodes/2, plan_lists/2, set_nodes_of_plan/3,
            steps_plan/5,               % :Data, :Steps, +Ending, +Options, -Plan
            fragment_plan/2,            % :Steps, -Plan
            seals_values/1,             % +Nodes
            at_step/3                   % +Path, +Step, :Goal
          ]).
:- use_module(library(apply), [foldl/4, foldl/5, maplist/3]).
:- use_module(library(assoc), [empty_assoc/1, get_assoc/3, put_assoc/4]).
:- use_module(library(error), [domain_error/2, must_be/2, type_error/2]).
:- use_module(library(lists), [append/3, member/2, reverse/2]).
:- use_module(library(option), [option/3]).
:- use_module(library(record), [(record)/1, op(_, _, record)]).
:- use_module('../../base/digest', [term_digest/2]).
:- use_module('../../base/options', [within_limit/2]).
:- use_module('../../job/data', [range_count/4, whole_list/1]).
:- use_module(graph, [op_goal/3, op_kind/2, python_node/2]).
:- use_module(list_data, [list_source/3, sealed_list/1]).
:- use_module(steps, [step_op/6]).
:- use_module(wording, [step_error/2]).
:- autoload('../../files/parts', [file_source/1]).
:- autoload('../../files/paths', [glob_literal/2]).
:- autoload('../history/saved', [saved_graph/3]).

:- meta_predicate
    steps_plan(:, :, +, +, -),
    fragment_plan(:, -),
    at_step(+, +, 0).

/** <module> Turning Data and Steps into a plan

A plan has `nodes`, a graph as graph.pl describes, and `lists`, the Id-Holder
pairs of its lists (see list_data.pl). A node's Id is a hash of its operation and its
inputs, so equal parts of a pipeline become one node.

The predicates below thread a draft(Index, Nodes, Lists, Known), where Nodes is
in reverse and Known remembers the node of each Data term met so far. They
advance a cursor at(Id, Number): the latest node, and how many steps led to it.
*/

:- record plan(nodes, lists=[]).

%!  steps_plan(:Data, :Steps, +Ending, +Options, -Plan) is det.
%
%   Ending is `collect` or `stream`. The former yields to an ending in Steps.

steps_plan(DataModule:Data, Module:Steps, Ending, Options, Plan) :-
    empty_draft(Draft0),
    Scope = scope(Module, [], Options),
    data(scope(DataModule, [], Options), Data, Cursor0, Draft0, Draft1),
    must_be(list, Steps),
    step(Scope, Steps, Cursor0-Draft1, Cursor-Draft),
    finish(Ending, Cursor, Draft, Plan).

%!  fragment_plan(:Steps, -Plan) is det.
%
%   Plan reads from source(input), which stands for the steps of another one.

fragment_plan(Module:Steps, Plan) :-
    empty_draft(Draft0),
    add_node(source(input), [], step([], any, any), Id, Draft0, Draft1),
    step(scope(Module, [], []), Steps, at(Id, 0)-Draft1, Cursor-Draft),
    finish(collect, Cursor, Draft, Plan).

empty_draft(draft(Index, [], [], [])) :-
    empty_assoc(Index).

finish(Ending, at(Id, Number), Draft0, plan(Nodes, Lists)) :-
    (   Ending == collect,
        ends(Id, Draft0, _)
    ->  Draft = Draft0
    ;   Next is Number + 1,
        add_node(Ending, [Id], step([Next], any, any), _, Draft0, Draft)
    ),
    Draft = draft(_, Backwards, Lists, _),
    reverse(Backwards, Nodes).

%!  at_step(+Path, +Step, :Goal) is semidet.
%
%   Run Goal, naming the step in any error that does not name one yet.

at_step(Path, Step, Goal) :-
    catch(Goal, error(Formal, Context), in_step(Formal, Context, Path, Step)).

in_step(Formal, pipeline_step(Path, Step), _, _) =>
    throw(error(Formal, pipeline_step(Path, Step))).
in_step(Formal, _, Path, Step) =>
    step_error(at(Path, Step), Formal).

                 /*******************************
                 *             DATA             *
                 *******************************/

data(scope(Module0, Prefix, Options), Data0, Cursor, Draft0, Draft) :-
    strip_module(Module0:Data0, Module, Data),
    ( whole_list(Data) -> true ; must_be(nonvar, Data) ),
    Draft0 = draft(_, _, _, Known0),
    (   member(known(Earlier, Module, Cursor), Known0),
        same_term(Earlier, Data)
    ->  Draft = Draft0
    ;   new_data(Data, scope(Module, Prefix, Options), Cursor, Draft0, Draft1),
        Draft1 = draft(Index, Nodes, Lists, Known),
        Draft = draft(Index, Nodes, Lists, [known(Data, Module, Cursor)|Known])
    ).

new_data(pipeline(Data, Steps), Scope, Cursor, Draft0, Draft) =>
    data(Scope, Data, Cursor0, Draft0, Draft1),
    step(Scope, Steps, Cursor0-Draft1, Cursor-Draft).
new_data(Saved, scope(_, Prefix, _), Cursor, Draft0, Draft), saved(Saved, _, _) =>
    append(Prefix, [0], Path),
    splice(Saved, Path, none, Id, Draft0, Draft),
    Cursor = at(Id, 0).
new_data(Data, scope(_, Prefix, _), Cursor, Draft0, Draft), list_source(Data, Source, Holder) =>
    add_node(source(Source), [], step(Prefix, any, any), Id, Draft0, Draft1),
    Draft1 = draft(Index, Nodes, Lists, Known),
    Draft = draft(Index, Nodes, [Id-Holder|Lists], Known),
    Cursor = at(Id, 0).
new_data(Data, scope(Module, Prefix, _), Cursor, Draft0, Draft) =>
    source(Data, Module, Source),
    add_node(source(Source), [], step(Prefix, any, any), Id, Draft0, Draft),
    Cursor = at(Id, 0).

saved(saved(Name), Name, latest).
saved(saved(Name, Version), Name, Version).
saved('$python'(Saved), Name, Version) :-
    saved(Saved, Name, Version).

source(range(First, Last), Module, Source) =>
    source(range(First, Last, 1), Module, Source).
source(range(First, Last, Step), _, Source) =>
    range_count(First, Last, Step, _),
    Source = range(First, Last, Step).
source(facts(Indicator), Module, Source) =>
    source(facts(Indicator, all), Module, Source).
source(facts(Indicator, Indices), Module0, Source) =>
    strip_module(Module0:Indicator, Module1, Plain),
    (   Plain = Qualified/Arity
    ->  strip_module(Module1:Qualified, Module, Name),
        must_be(atom, Name),
        must_be(nonneg, Arity),
        Source = facts(Module:Name/Arity, Indices)
    ;   domain_error(predicate_indicator, Indicator)
    ).
source(Data, _, Source), file_source(Data) =>
    Data =.. [Format, Files|Options],
    absolute_files(Files, Absolute),
    Located =.. [Format, Absolute|Options],
    Source = files(Located).
source(Data, _, _) =>
    type_error(pipeline_data, Data).

absolute_files(Files, Absolute), is_list(Files) =>
    maplist(absolute_files, Files, Absolute).
absolute_files(File, Absolute),
        atomic(File),
        \+ is_absolute_file_name(File),
        \+ ( sub_atom(File, 0, 1, _, First), memberchk(First, [~, $]) ) =>
    working_directory(Here, Here),
    (   access_file(File, exist)
    ->  atom_concat(Here, File, Absolute)
    ;   glob_literal(Here, Literal),
        atom_concat(Literal, File, Absolute)
    ).
absolute_files(File, Absolute) =>
    (   string(File)
    ->  atom_string(Absolute, File)
    ;   Absolute = File
    ).

                 /*******************************
                 *            STEPS             *
                 *******************************/

step(scope(_, Prefix, Options), Module:Step, State0, State), atom(Module) =>
    step(scope(Module, Prefix, Options), Step, State0, State).
step(Scope, Steps, State0, State), is_list(Steps) =>
    foldl(step(Scope), Steps, State0, State).
step(scope(Module, Prefix, Options), Step, at(Id0, Number0)-Draft0, State) =>
    Number is Number0 + 1,
    append(Prefix, [Number], Path),
    at_step(Path, Step, numbered_step(Step, scope(Module, Path, Options), Id0, Id, Draft0, Draft)),
    State = at(Id, Number)-Draft.

numbered_step(iterate(Rounds, Steps), scope(Module, Path, Options), Id0, Id, Draft0, Draft) =>
    must_be(nonneg, Rounds),
    option(rounds(Outer), Options, 1),
    All is Outer * Rounds,
    within_limit(rounds, All),
    Scope = scope(Module, Path, [rounds(All)|Options]),
    length(Times, Rounds),
    foldl(round(Scope, Steps), Times, Id0-Draft0, Id-Draft).
numbered_step(Saved, scope(_, Path, _), Id0, Id, Draft0, Draft),
        nonvar(Saved),
        saved(Saved, _, _) =>
    splice(Saved, Path, Id0, Id, Draft0, Draft).
numbered_step(Step, Scope, Id0, Id, Draft0, Draft) =>
    Scope = scope(Module, Path, Options),
    step_op(Module, Step, Options, Op, Others, Takes-Gives),
    foldl(data(Scope), Others, Cursors, Draft0, Draft1),
    maplist(arg(1), Cursors, Inputs),
    add_node(Op, [Id0|Inputs], step(Path, Takes, Gives), Id, Draft1, Draft).

round(Scope, Steps, _, Id0-Draft0, Id-Draft) :-
    step(Scope, Steps, at(Id0, 0)-Draft0, at(Id, _)-Draft).

%   splice(+Saved, +Prefix, +Input, -Id, +Draft0, -Draft) adds the nodes of a
%   saved pipeline. Input is `none` where it is used as Data.
splice(Saved, Prefix, Input, Id, Draft0, Draft) :-
    saved(Saved, Name, Version),
    saved_graph(Name, Version, Stored),
    (   Saved = '$python'(_)
    ->  maplist(python_node, Stored, Nodes)
    ;   Nodes = Stored
    ),
    (   memberchk(node(_, source(input), _, _), Nodes)
    ->  Role = steps
    ;   Role = source
    ),
    (   (   Input == none
        ->  Role == source
        ;   Role == steps
        )
    ->  empty_assoc(Renamed),
        foldl(splice_node(Prefix, Input), Nodes, s(Renamed, _, Draft0), s(_, Last, Draft1))
    ;   throw(error(saved_pipeline_role(Name, Role), _))
    ),
    (   Saved \= '$python'(_),
        seals_values(Nodes),
        \+ ends(Last, Draft1, _)
    ->  add_node(simplified, [Last], step(Prefix, any, any), Id, Draft1, Draft)
    ;   Id-Draft = Last-Draft1
    ).

%!  seals_values(+Nodes) is semidet.
%
%   Some items may hold Python's values in the seals of python/seals.pl.

seals_values(Nodes) :-
    member(node(_, Op, _, _), Nodes),
    (   Op = source(files(Data))
    ->  ( Data =.. [_, _, sealed] ; Data =.. [_, _, _, sealed] )
    ;   Op = source(list(Hash, _))
    ->  sealed_list(Hash)
    ;   op_goal(Op, prolog_mr_python:_, _)
    ),
    !.

splice_node(Prefix, Input, Node, s(Renamed0, _, Draft0), s(Renamed, Id, Draft)) :-
    Node = node(Old, Op, OldInputs, step(Inner, Takes, Gives)),
    maplist(renamed(Renamed0), OldInputs, Inputs),
    (   Op == source(input)
    ->  Id = Input,
        Draft = Draft0
    ;   Op == collect
    ->  Inputs = [Id],
        Draft = Draft0
    ;   append(Prefix, Inner, Path),
        add_node(Op, Inputs, step(Path, Takes, Gives), Id, Draft0, Draft)
    ),
    put_assoc(Old, Renamed0, Id, Renamed).

renamed(Renamed, Old, New) :-
    get_assoc(Old, Renamed, New).

add_node(_, Inputs, _, _, Draft, _), member(Input, Inputs), ends(Input, Draft, Ending) =>
    functor(Ending, Name, _),
    throw(error(pipeline_has_ended(Name), _)).
add_node(Op, Inputs, Step, Id, Draft0, Draft) =>
    Draft0 = draft(Index0, Nodes, Lists, Known),
    Step = step(_, Takes, Gives),
    term_digest(node(Op, Inputs, Takes, Gives), Id),
    (   get_assoc(Id, Index0, _)
    ->  Draft = Draft0
    ;   put_assoc(Id, Index0, Op, Index),
        Draft = draft(Index, [node(Id, Op, Inputs, Step)|Nodes], Lists, Known)
    ).

ends(Id, draft(Index, _, _, _), Op) :-
    get_assoc(Id, Index, Op),
    op_kind(Op, ending).
