:- module(prolog_mr_replay,
          [ replay/3                    % +Number, +Options, -Verdict
          ]).
:- use_module(library(error), [must_be/2]).
:- use_module(library(lists), [append/3, member/2]).
:- use_module('../../base/digest', [term_digest/2]).
:- use_module(history, [store_call/3]).
:- use_module(inputs, [node_inputs/2]).
:- use_module('../plan/plan', [make_plan/2]).
:- use_module('../run/runner', [prepare/3, run_prepared/4]).
:- use_module(saved, [stored_graph/4]).
:- use_module('../run/stream', [stream_digest/2]).

/** <module> Running a recorded run again, with its recorded code
*/

%!  replay(+Number:positive_integer, +Options, -Verdict) is det.
%
%   See pipeline_replay/2. A replay is not itself recorded.

replay(Number, Options, replay(Result, Changes)) :-
    must_be(positive_integer, Number),
    store_call(recorded, [Number], -(Plan, Code, Recorded, Inputs)),
    stored_graph(Plan, Code, released, Nodes),
    findall(Source, ( member(Source, Nodes), arg(2, Source, source(files(_))) ), Sources),
    findall(Path-Hash, ( member(Source, Sources), current_file(Source, Path, Hash) ), Files),
    findall(Change, input_change(Inputs, Files, Change), Unsorted),
    sort(Unsorted, Changes),
    (   (   memberchk(in_memory(_), Changes)
        ;   member(Source, Sources),
            \+ current_file(Source, _, _)
        )
    ->  Result = not_run
    ;   result_hash(Nodes, [history(false)|Options], Hash),
        compared(Recorded, Hash, Result)
    ).

current_file(Source, Path, Hash) :-
    catch(node_inputs(Source, Inputs), error(existence_error(file, _), _), fail),
    member(-(file, Path, Hash), Inputs).

input_change(Inputs, Files, Change) :-
    member(-(Kind, Text, Recorded), Inputs),
    atom_string(Name, Text),
    (   Kind \== "file"
    ->  Change = in_memory(Name)
    ;   memberchk(Name-Hash, Files)
    ->  \+ atom_string(Hash, Recorded),
        Change = changed(Name)
    ;   \+ exists_file(Name),
        Change = missing(Name)
    ).
input_change(Inputs, Files, added(Path)) :-
    member(Path-_, Files),
    atom_string(Path, Text),
    \+ memberchk(-(_, Text, _), Inputs).

%   A save is checked without writing: it hashes its items as a stream does.
result_hash(Nodes0, Options, Hash) :-
    once(append(Earlier, [node(Id, Ending, Inputs, Step)], Nodes0)),
    (   memberchk(Ending, [stream, save(_), save(_, _, _)])
    ->  append(Earlier, [node(Id, stream, Inputs, Step)], Nodes),
        prepared(Nodes, Options, Prepared),
        stream_digest(Prepared, Hash)
    ;   prepared(Nodes0, Options, Prepared),
        run_prepared(Prepared, Result, _, _),
        term_digest(Result, Hash)
    ).

prepared(Nodes, Options, Prepared) :-
    make_plan([nodes(Nodes)], Plan),
    prepare(Plan, Options, Prepared).

compared("", _, Result) =>
    Result = no_recorded_result.
compared(Recorded, Hash, Result), atom_string(Hash, Recorded) =>
    Result = matches.
compared(_, _, Result) =>
    Result = differs.
