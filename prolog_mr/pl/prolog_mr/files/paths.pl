:- module(prolog_mr_paths,
          [ expand_paths/2,             % +Files, -Paths
            partition_folders/3,        % +Files, +Paths, -Placed
            output_path/2,              % +Name, -Path
            glob_literal/2              % +Name, -Glob
          ]).
:- autoload(library(aggregate), [aggregate_all/3]).
:- autoload(library(apply), [convlist/3, include/3, maplist/3]).
:- autoload(library(error), [must_be/2]).
:- autoload(library(filesex), [directory_member/3]).
:- autoload(library(lists), [append/2, append/3, flatten/2, member/2]).

/** <module> From paths, globs and directories to a list of files
*/

%!  expand_paths(+Files, -Paths:list(atom)) is det.
%
%   Files is a path, a glob, a directory or a list of those. The matches of each come in
%   alphabetical order. In a glob, a component `**` stands for any number of directories. A
%   directory stands for the files in it and in its `name=value` folders, without the markers
%   that Spark leaves there. Both leave out hidden files.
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

%!  partition_folders(+Files, +Paths, -Placed:list(pair)) is det.
%
%   Placed pairs each of Paths with the `Name-Value` of every `name=value` folder that lies between
%   it and a directory of Files, or that a glob of Files has matched.

partition_folders(Files, Paths, Placed) :-
    flatten([Files], Specs),
    convlist(root, Specs, All),
    sort(All, Roots),
    maplist(placed(Roots), Paths, Placed).

% Files are many, and share their directories.
root(Spec, Components) :-
    atomic(Spec),
    (   exists_file(Spec)
    ->  file_directory_name(Spec, Directory)
    ;   Directory = Spec
    ),
    components(Directory, Components).

components(Spec, Components) :-
    output_path(Spec, Path),
    split_string(Path, "/", "/", Components).

placed(Roots, Path, Path-Folders) :-
    file_directory_name(Path, Directory),
    components(Directory, Components),
    (   aggregate_all(min(Length, Rest),
                      (   member(Root, Roots),
                          past_prefix(Root, Components, Rest),
                          length(Rest, Length)
                      ),
                      min(_, Below))
    ->  convlist(partition_folder, Below, Folders)
    ;   Folders = []
    ).

past_prefix([Same|Root], [Same|Components], Rest) => past_prefix(Root, Components, Rest).
past_prefix(_, Components, Rest) => Rest = Components.

partition_folder(Folder, Name-Value) :-
    once(sub_string(Folder, Before, 1, After, =)),
    Before > 0,
    sub_string(Folder, 0, Before, _, Name),
    sub_string(Folder, _, After, 0, Value).

%!  output_path(+Name:text, -Path:atom) is det.
%
%   Path is absolute. Apart from a leading `~/`, nothing in Name is expanded, as a pattern could
%   match something else of the user's.

output_path(Name, Path) :-
    must_be(text, Name),
    text_to_string(Name, Text),
    (   string_concat("~/", Below, Text)
    ->  expand_file_name(~, [Home]),
        atomic_list_concat([Home, Below], /, Literal)
    ;   Literal = Text
    ),
    absolute_file_name(Literal, Path).

%!  glob_literal(+Name:atom, -Glob:atom) is det.
%
%   Glob matches Name alone.

glob_literal(Name, Glob) :-
    atom_chars(Name, Chars),
    maplist(glob_char, Chars, Escaped),
    atomic_list_concat(Escaped, Glob).

glob_char(Char, Escaped) :-
    (   memberchk(Char, [*, ?, '[', '{', '}', $])
    ->  atomic_list_concat(['[', Char, ']'], Escaped)
    ;   Escaped = Char
    ).

spec_matches(Alias, Matches), compound(Alias) =>
    findall(Path, absolute_file_name(Alias, Path, [access(read), file_errors(fail)]), Matches).
spec_matches(Spec, Matches) =>
    atom_string(Name, Spec),
    name_matches(Name, Matches).

name_matches(Name, Matches), exists_file(Name) =>
    Matches = [Name].
name_matches(Name, Matches), exists_directory(Name) =>
    findall(File, data_file(Name, File), Matches).
name_matches(Name, Matches), recursive_glob(Name, Top, Below) =>
    expand_file_name(Top, Directories),
    findall(File, ( member(Directory, Directories), path_below(Below, Directory, File) ), Matches).
name_matches(Name, Matches) =>
    expand_file_name(Name, Matches).

data_file(Directory, File) :-
    directory_member(Directory, Entry, [hidden(false)]),
    file_base_name(Entry, Name),
    (   exists_directory(Entry)
    ->  (   Name == '_delta_log'        % Its files include those of rows since deleted.
        ->  throw(error(permission_error(read, delta_lake_table, Directory),
                        context(_, 'export it as Parquet first')))
        ;   partition_folder(Name, _),
            data_file(Entry, File)
        )
    ;   \+ wildcard_match('_{SUCCESS,metadata,common_metadata,committed_*,started_*}', Name),
        File = Entry
    ).

% Top is the glob before the first `**`, and Below lists the components from there on.
recursive_glob(Name, Top, [**|After]) :-
    atomic_list_concat(Components, /, Name),
    append(Before, [**|After], Components),
    !,
    append(Before, ['.'], Directory),
    atomic_list_concat(Directory, /, Top).

path_below([], Path, Path).
path_below([Pattern|Patterns], Directory, Path) :-
    exists_directory(Directory),
    (   Pattern \== (**)
    ->  directory_member(Directory, Next, [matches(Pattern), hidden(false)]),
        path_below(Patterns, Next, Path)
    ;   (   Next = Directory
        ;   directory_member(Directory, Next,
                             [recursive(true), hidden(false), exclude_directory('.*')])
        ),
        path_below(Patterns, Next, Path)
    ).
