:- module(prolog_mr_ilp_driver,
          [ aleph_source/1,             % +File
            aleph_name/1,               % +Spec
            driver_command/1            % +Goal
          ]).
:- use_module(source, [module_header/2]).

/** <module> The lines of a problem that load Aleph and drive it

They are no part of the problem, and the reader passes over them. A name alone
does not tell Aleph from other files: people call a problem `aleph.pl`, and keep
its constraints in `aleph_prune.pl`.
*/

%!  aleph_source(+File) is semidet.
%
%   File is a copy of Aleph, under whatever name.

aleph_source(File) :-
    (   module_header(File, aleph)
    ->  true
    ;   setup_call_cleanup(open(File, read, Stream, [type(binary)]),
                           read_string(Stream, 1 000 000, Text),
                           close(Stream)),
        sub_string(Text, _, _, _, "\naleph_version(")
    ->  true
    ).

%!  aleph_name(+Spec) is semidet.
%
%   The file Spec, which need not exist here, has one of Aleph's usual names, or
%   is a library of ours that stands in for Aleph.

aleph_name(library(prolog_mr/Library)) =>
    memberchk(Library, [aleph, induce]).
aleph_name(Spec), compound(Spec) =>
    functor(Spec, _, Last),
    arg(Last, Spec, Name),
    aleph_name(Name).
aleph_name(Spec) =>
    file_base_name(Spec, Base),
    file_name_extension(Stem, _, Base),
    downcase_atom(Stem, Name),
    atom_concat(aleph, Suffix, Name),
    split_string(Suffix, "", "_-.0123456789", [Edition]),
    memberchk(Edition, ["", "v", "orig", "swi", "yap"]).

%!  driver_command(+Goal) is semidet.
%
%   Goal starts Aleph, has it learn or report, or ends the session.

driver_command(aleph:Goal) =>
    driver_command(Goal).
driver_command(Goal) =>
    functor(Goal, Name, Arity),
    memberchk(Name/Arity,
              [ aleph/0, read_all/_, induce/_, induce_cover/_, induce_max/_, induce_features/_,
                sat/1, reduce/_, addhyp/0, show/1, write_rules/_, write_features/_, halt/_ ]).
