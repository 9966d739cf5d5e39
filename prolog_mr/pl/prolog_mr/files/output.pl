:- module(prolog_mr_output,
          [ with_output_directory/4,    % +Directory, -Staging, :Goal, -Files
            write_part/3,               % +Staging, +Index, :Reader
            write_table/4               % +Staging, +Format, +Columns, :Reader
          ]).
:- autoload(library(apply), [include/3, maplist/3]).
:- autoload(library(error), [must_be/2]).
:- autoload(library(filesex),
            [delete_directory_and_contents/1, directory_file_path/3, make_directory_path/1]).
:- autoload(library(lists), [member/2]).
:- autoload(library(ordsets), [ord_subtract/3]).
:- autoload('../python/values', [to_python/2]).
:- autoload(records, [write_terms/2]).
:- autoload(tables, [tables_call/3]).
:- use_module(paths, [output_path/2]).

:- meta_predicate
    with_output_directory(+, -, 0, -),
    write_part(+, +, 1),
    write_table(+, +, +, 1).

/** <module> A directory of part files that changes only when a job has succeeded

Workers write into a hidden directory inside the target, so publishing is a matter of renaming. The
caller removes that directory whatever happens, even to the worker processes. It holds a lock on a
file in there, so that the next save can tell the directory of a caller that was killed.
*/

:- dynamic in_use/1.                    % Staging. A lock does not keep out its own process.

%!  with_output_directory(+Directory, -Staging:atom, :Goal, -Files:list(atom)) is semidet.
%
%   Call Goal once, to write parts into Staging. If it succeeds, they replace all the part files of
%   their format in Directory, and Files are their paths in order. Other files in Directory are
%   never touched. If Goal fails or throws, Directory stays as it was.

with_output_directory(Directory, Staging, Goal, Files) :-
    output_path(Directory, Target),
    setup_call_cleanup(
        with_mutex(prolog_mr_output, make_staging(Target, Staging, Lock, Existed)),
        ( once(Goal), sig_atomic(publish(Staging, Target, Files)) ),
        remove_staging(Target, Staging, Lock, Existed, Files)).

make_staging(Target, Staging, Lock, Existed) :-
    (   exists_directory(Target)
    ->  Existed = true,
        clear_abandoned(Target)
    ;   Existed = false,
        make_directory_path(Target)
    ),
    current_prolog_flag(pid, Pid),
    flag(prolog_mr_staging, Count, Count + 1),
    get_time(Now),
    format(atom(Name), '.staging-~0f-~d-~d', [Now, Pid, Count]),
    directory_file_path(Target, Name, Staging),
    make_directory(Staging),
    assertz(in_use(Staging)),
    catch(lock(Staging, Lock), error(_, _), open_null_stream(Lock)).    % Some disks have no locks.

lock(Staging, Lock) :-
    directory_file_path(Staging, lock, File),
    open(File, append, Lock, [lock(write), wait(false)]).

clear_abandoned(Target) :-
    directory_files(Target, Names),
    forall(( member(Name, Names),
             wildcard_match('.staging-[0-9]*-[0-9]*-[0-9]*', Name),
             directory_file_path(Target, Name, Staging),
             \+ in_use(Staging),
             catch(lock(Staging, Lock), error(_, _), fail)
           ),
           ( close(Lock), delete_directory_and_contents(Staging) )).

remove_staging(Target, Staging, Lock, Existed, Files) :-
    with_mutex(prolog_mr_output,
               (   close(Lock),
                   retractall(in_use(Staging)),
                   delete_directory_and_contents(Staging)
               )),
    (   Existed == false,
        var(Files),
        directory_files(Target, [_, _])
    ->  delete_directory(Target)
    ;   true
    ).

publish(Staging, Target, Files) :-
    part_names(Staging, *, New),
    (   New = [First|_]
    ->  file_name_extension(_, Format, First)
    ;   Format = pl
    ),
    part_names(Target, Format, Old),
    maplist(directory_file_path(Staging), New, Staged),
    maplist(directory_file_path(Target), New, Published),
    maplist(rename_file, Staged, Published),
    ord_subtract(Old, New, Stale),
    forall(member(Name, Stale), ( directory_file_path(Target, Name, File), delete_file(File) )),
    Files = Published.

part_names(Directory, Extension, Names) :-
    directory_files(Directory, All),
    atom_concat('part-[0-9][0-9][0-9][0-9][0-9].', Extension, Pattern),
    include(wildcard_match(Pattern), All, Parts),
    sort(Parts, Names).

%!  write_table(+Staging, +Format:oneof([csv,jsonl,parquet]), +Columns, :Reader) is det.
%
%   As write_part/3, for the rows of a table. Columns are their names, or `@(none)`.

write_table(Staging, Format, Columns, Reader) :-
    directory_file_path(Staging, spool, Spool),
    make_directory(Spool),
    forall(( call(Reader, Items), Items \== [] ),
           (   maplist(with_constants, Items, Plain),
               to_python(Plain, Rows),
               tables_call(writing:add(Spool, Rows, Columns), _, [])
           )),
    format(atom(File), '~w/part-00000.~w', [Staging, Format]),
    tables_call(writing:finish(Spool, File, Format, Columns), _, []).

% A dict that is not from Python spells JSON's constants as jsonl/1 and library(json) do.
with_constants(Dict, Plain), is_dict(Dict, Tag), Tag \== py, acyclic_term(Dict) =>
    dict_pairs(Dict, _, Pairs),
    maplist(json_value, Pairs, Converted),
    dict_pairs(Plain, Tag, Converted).
with_constants(Item, Plain) =>
    Plain = Item.

json_value(null, Value) => Value = @(none).
json_value(Truth, Value), ( Truth == true ; Truth == false ) => Value = @(Truth).
json_value(Key-Term, Pair) => Pair = Key-Value, json_value(Term, Value).
json_value(List, Values), is_list(List) => maplist(json_value, List, Values).
json_value(Term, Value) => with_constants(Term, Value).

%!  write_part(+Staging, +Index:between(0,99999), :Reader) is det.
%
%   Write the items of all the lists that `call(Reader, Items)` gives to part file Index.

write_part(Staging, Index, Reader) :-
    must_be(between(0, 99999), Index),
    format(atom(File), '~w/part-~|~`0t~d~5+.pl', [Staging, Index]),
    setup_call_cleanup(
        open(File, write, Out, [encoding(utf8)]),
        ( forall(call(Reader, Items), write_terms(Items, Out)), flush_output(Out) ),
        close(Out, [force(true)])).
