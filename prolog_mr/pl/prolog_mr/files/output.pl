:- module(prolog_mr_output,
          [ with_output_directory/4,    % +Directory, -Staging, :Goal, -Files
            write_part/3                % +Staging, +Index, :Reader
          ]).
:- autoload(library(apply), [include/3, maplist/3]).
:- autoload(library(error), [must_be/2, type_error/2]).
:- autoload(library(filesex),
            [delete_directory_and_contents/1, directory_file_path/3, make_directory_path/1]).
:- autoload(library(lists), [member/2, subtract/3]).
:- use_module('../base/wire', [can_travel/1]).
:- use_module(paths, [output_path/2]).

:- meta_predicate
    with_output_directory(+, -, 0, -),
    write_part(+, +, 1).

/** <module> A directory of part files that changes only when a job has succeeded

Workers write into a hidden directory inside the target, so publishing is a matter of renaming. The
caller removes that directory whatever happens, even to the worker processes.
*/

%!  with_output_directory(+Directory, -Staging:atom, :Goal, -Files:list(atom)) is semidet.
%
%   Call Goal once, to write parts into Staging. If it succeeds, they replace all the part files of
%   Directory, and Files are their paths in order. Other files in Directory are never touched. If
%   Goal fails or throws, Directory stays as it was.

with_output_directory(Directory, Staging, Goal, Files) :-
    output_path(Directory, Target),
    setup_call_cleanup(
        make_staging(Target, Staging, Existed),
        ( once(Goal), sig_atomic(publish(Staging, Target, Files)) ),
        remove_staging(Target, Staging, Existed, Files)).

make_staging(Target, Staging, Existed) :-
    (   exists_directory(Target)
    ->  Existed = true
    ;   Existed = false,
        make_directory_path(Target)
    ),
    current_prolog_flag(pid, Pid),
    flag(prolog_mr_staging, Count, Count + 1),
    get_time(Now),
    format(atom(Name), '.staging-~0f-~d-~d', [Now, Pid, Count]),
    directory_file_path(Target, Name, Staging),
    make_directory(Staging).

remove_staging(Target, Staging, Existed, Files) :-
    delete_directory_and_contents(Staging),
    (   Existed == false,
        var(Files),
        directory_files(Target, [_, _])
    ->  delete_directory(Target)
    ;   true
    ).

publish(Staging, Target, Files) :-
    part_names(Target, Old),
    part_names(Staging, New),
    maplist(directory_file_path(Staging), New, Staged),
    maplist(directory_file_path(Target), New, Published),
    maplist(rename_file, Staged, Published),
    subtract(Old, New, Stale),
    forall(member(Name, Stale), ( directory_file_path(Target, Name, File), delete_file(File) )),
    Files = Published.

part_names(Directory, Names) :-
    directory_files(Directory, All),
    include(wildcard_match('part-[0-9][0-9][0-9][0-9][0-9].pl'), All, Parts),
    sort(Parts, Names).

%!  write_part(+Staging, +Index:between(0,99999), :Reader) is det.
%
%   Write the items of all the lists that `call(Reader, Items)` gives to part file Index. Each is a
%   term on a line of its own, which reads back the same whatever operators are defined.

write_part(Staging, Index, Reader) :-
    must_be(between(0, 99999), Index),
    format(atom(File), '~w/part-~|~`0t~d~5+.pl', [Staging, Index]),
    setup_call_cleanup(
        open(File, write, Out, [encoding(utf8)]),
        ( forall(call(Reader, Items), write_block(Items, Out)), flush_output(Out) ),
        close(Out, [force(true)])).

write_block(Items, Out) :-
    (   \+ readable(Items),
        member(Item, Items),
        \+ readable(Item)
    ->  type_error(term_without_handles_or_constraints, Item)
    ;   write_items(Items, Out)
    ).

readable(Term) :-
    term_attvars(Term, []),
    can_travel(Term).

% With nl(true), write_term/3 hides that a term was too deep to write, and succeeds.
write_items([], _).
write_items([Item|Items], Out) :-
    write_term(Out, Item, [quoted(true), module(system), cycles(true)]),
    write_term(Out, '.', [partial(true)]),
    nl(Out),
    write_items(Items, Out).
