:- module(prolog_mr_paths,
          [ expand_paths/2              % +Files, -Paths
          ]).
:- autoload(library(apply), [include/3, maplist/3]).
:- autoload(library(error), [must_be/2]).
:- autoload(library(filesex), [directory_member/3]).
:- autoload(library(lists), [append/2, member/2]).

/** <module> From paths, globs and directories to a list of files
*/

%!  expand_paths(+Files, -Paths:list(atom)) is det.
%
%   Files is a path, a glob, a directory or a list of those. The matches of each come in
%   alphabetical order. In a glob, a component `**` stands for any number of directories. A
%   directory stands for the files directly in it. Both leave out hidden files.
%
%   @error existence_error(file, Spec) if one of them gives no file.

expand_paths(Files, Paths), is_list(Files) =>
    maplist(expand_paths, Files, Nested),
    append(Nested, Paths).
expand_paths(Spec, Paths) =>
    must_be(nonvar, Spec),
    spec_matches(Spec, Matches),
    include(exists_file, Matches, Found),
    (   Found == []
    ->  throw(error(existence_error(file, Spec), context(_, 'no regular file matches')))
    ;   maplist(absolute_file_name, Found, Absolute),
        sort(Absolute, Paths)
    ).

spec_matches(Alias, Matches), compound(Alias) =>
    findall(Path, absolute_file_name(Alias, Path, [access(read), file_errors(fail)]), Matches).
spec_matches(Spec, Matches) =>
    atom_string(Name, Spec),
    name_matches(Name, Matches).

name_matches(Name, Matches), exists_file(Name) =>
    Matches = [Name].
name_matches(Name, Matches), exists_directory(Name) =>
    findall(File, directory_member(Name, File, [hidden(false)]), Matches).
name_matches(Name, Matches), recursive_glob(Name, Top, Below) =>
    expand_file_name(Top, Directories),
    findall(File, ( member(Directory, Directories), file_below(Directory, Below, File) ), Matches).
name_matches(Name, Matches) =>
    expand_file_name(Name, Matches).

recursive_glob(Name, Top, Below) :-
    atomic_list_concat(Components, /, Name),
    components_around(Components, Before, After),
    !,
    (   Before == []
    ->  Top = '.'
    ;   atomic_list_concat(Before, /, Top)
    ),
    atomic_list_concat(After, /, Below).

components_around([**|After], [], After).
components_around([Component|Rest], [Component|Before], After) :-
    components_around(Rest, Before, After).

file_below(Top, Below, File) :-
    exists_directory(Top),
    (   Directory = Top
    ;   directory_member(Top, Directory,
                         [recursive(true), hidden(false), exclude_directory('.*')]),
        exists_directory(Directory)
    ),
    glob_literal(Directory, Literal),
    atomic_list_concat([Literal, Below], /, Glob),
    (   Below == ''
    ->  name_matches(Directory, Files)
    ;   name_matches(Glob, Files)
    ),
    member(File, Files).

glob_literal(Name, Literal) :-
    atom_chars(Name, Chars),
    maplist(glob_char, Chars, Escaped),
    atomic_list_concat(Escaped, Literal).

glob_char(Char, Escaped) :-
    (   sub_atom('*?[]{}$\\', _, 1, _, Char)
    ->  atom_concat(\, Char, Escaped)
    ;   Escaped = Char
    ).
