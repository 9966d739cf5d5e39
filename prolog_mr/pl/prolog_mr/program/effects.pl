:- module(prolog_mr_effects,
          [ goal_effects/3,             % +Definer, +Goal, -Effects
            pure_goal/2,                % +Definer, +Goal
            known_library/1,            % ?Module
            varying/2,                  % @Expression, -Effect
            varying/1,                  % @Expression
            safe/2,                     % ?Name, ?Arity
            arithmetic/2,               % ?Name, ?Arity
            risky/2,                    % ?Name, ?Arity
            plain_caller/2              % ?Name, ?Safety
          ]).
:- autoload(library(lists), [last/2, member/2]).
:- use_module('../base/ownership', [our_module/1]).

/** <module> The table of what built-in and library predicates do

A predicate without effects is _pure_: it only computes on terms, apart from the goals that it is
given. The effects are:

  - hook(Predicate): it calls that predicate, to which the user may add clauses
  - `catch_all`: it may catch an exception that is meant to stop it
  - `impure`: its answer may differ from call to call, or it leaves a trace. All that follow come
    with this one
  - `output`, `input`: it uses the current stream, unless its first argument is one
  - `random`, `environment`: it draws random numbers; it reads environment variables
  - locale(Category): it depends on that part of the C library's locale
  - `mutation`: it changes a term in place
  - shared(Store), changes(Store): it reads or writes `flags` or `records`, or a library's store
  - `local`: it depends on something that only this process has
  - `unknown`: it is in a library that is not listed, whose state uses.pl has to find

A built-in that is not listed is `local`.
*/

%!  goal_effects(+Definer:atom, +Goal, -Effects:list) is det.
%!  pure_goal(+Definer:atom, +Goal) is semidet.
%
%   Definer is the library or system module that defines Goal.

goal_effects(Definer, Goal, Effects) :-
    functor(Goal, Name, Arity, _),
    (   library_predicates(Definer, Listed, Names),
        memberchk(Name, Names)
    ->  true
    ;   \+ module_property(Definer, class(system))
    ->  library_effects(Definer, Listed)
    ;   argument_effects(Goal, Listed)
    ->  true
    ;   builtin_effects(Name, Arity, Listed)
    ),
    (   varying(Goal, Effect)
    ->  sort([impure, Effect|Listed], Effects)
    ;   member(Other, Listed),
        \+ memberchk(Other, [hook(_), catch_all])
    ->  sort([impure|Listed], Effects)
    ;   Effects = Listed
    ).

% Built-ins whose arguments decide.
argument_effects(catch(_, Catcher, _), Effects), var(Catcher) =>
    Effects = [catch_all].
argument_effects(flag(_, Old, New), Effects), Old == New =>
    Effects = [shared(flags)].
argument_effects(format(Sink, Format, _), Effects), compound(Sink), atomic(Format) =>
    \+ ( member(Directive, [p, q, k, 'W', @, :, 'D']), format_has(Format, Directive) ),
    Effects = [].
argument_effects(_, _) =>
    fail.

format_has(Format, Directive) :-
    sub_atom(Format, Before, _, _, Directive),
    sub_atom(Format, 0, Before, _, Front),
    split_string(Front, "~", "0123456789*", [_|Parts]),
    last(Parts, "").

pure_goal(Definer, Goal) :-
    goal_effects(Definer, Goal, []).

builtin_effects(Name, Arity, Effects),
        ( safe(Name, Arity) ; arithmetic(Name, Arity) ; risky(Name, Arity) ) =>
    Effects = [].
builtin_effects(Name, _, Effects), builtins(Listed, Names), memberchk(Name, Names) =>
    Effects = Listed.
builtin_effects(_, _, Effects) =>
    Effects = [local].

library_effects(Module, Effects), libraries(Listed, Modules), memberchk(Module, Modules) =>
    Effects = Listed.
library_effects(Module, Effects), our_module(Module) =>
    Effects = [environment].                % Python may read it.
library_effects(_, Effects) =>
    Effects = [unknown].

%!  known_library(?Module:atom) is nondet.
%
%   Module has no state that a job could miss, but for its multifile predicates.

known_library(Module) :-
    libraries(_, Modules),
    member(Module, Modules).

%!  varying(@Expression, -Effect) is semidet.
%!  varying(@Expression) is semidet.
%
%   Expression holds an arithmetic function whose value changes from call to call.

varying(Expression) :-
    varying(Expression, _).

varying(Expression, Effect) :-
    (   compound(Expression),
        compound_name_arity(Expression, Name, Arity),
        arithmetic(Name, Arity)
    ->  varying(Expression, 1_000_000, Effect)
    ;   varying(Expression, 8, Effect)
    ).

% Any other goal may hold data of any size, even cycles, so there the search stays near the top.
varying(Expression, Depth, Effect) :-
    callable(Expression),
    (   varying_function(Expression, Effect)
    ->  true
    ;   Depth > 0,
        compound(Expression),
        functor(Expression, _, Arity, _),
        Deeper is Depth - 1 - Arity // 4,
        arg(_, Expression, Argument),
        varying(Argument, Deeper, Effect)
    ->  true
    ).

varying_function(random(_), random).
varying_function(random_float, random).
varying_function(random_variable(_), random).       % options of labeling/2
varying_function(random_value(_), random).
varying_function(cputime, impure).
varying_function(realtime, impure).

builtins([],
         [ ',', ;, ->, *->, \+, not, call, apply, once, ignore, forall, findall, findnsols, bagof,
           setof, phrase, call_dcg, repeat, catch, throw, call_cleanup, setup_call_cleanup,
           setup_call_catcher_cleanup, reset, shift, call_continuation, tnot, not_exists,
           undefined, freeze, frozen, attvar, get_attr, get_attrs, put_attr, put_attrs, del_attr,
           del_attrs, term_attvars, call_residue_vars, functor, compound_name_arguments,
           compound_name_arity, copy_term, copy_term_nat, duplicate_term, term_variables,
           term_singletons, nonground, numbervars, var_number, unifiable, ?=, acyclic_term,
           cyclic_term, is_most_general_term, same_term, blob, strip_module, term_hash,
           variant_hash, variant_sha1, rational, divmod, nth_integer_root_and_remainder,
           float_class, float_parts, bounded_number, string_lower, string_upper, number_string,
           string_code, get_string_code, string_bytes, text_concat, text_to_string, atomic_concat,
           atomics_to_string, atom_prefix, sub_atom_icasechk, wildcard_match, is_dict, get_dict,
           put_dict, del_dict, select_dict, dict_pairs, dict_create, :<, >:<, '.',
           file_base_name, file_directory_name, file_name_extension, is_absolute_file_name,
           fast_term_serialized, dcg_translate_rule, ^, $
         ]).
builtins([impure],
         [ assert, asserta, assertz, retract, retractall, abolish, erase, clause, rule, nth_clause,
           instance, dynamic, current_predicate, predicate_property,
           current_module, current_op, context_module, @, snapshot, transaction,
           b_setval, nb_setval, nb_linkval, nb_delete, nb_current, current_prolog_flag,
           set_prolog_flag, create_prolog_flag, set_prolog_stack, term_to_atom, term_string,
           atom_to_term, read_term_from_atom, normalize_space, write_length, with_output_to,
           open_string, open_null_stream, is_stream, stream_pair, stream_position_data,
           get_time, sleep, date_time_stamp, stamp_date_time, statistics,
           current_locale, locale_create, locale_destroy, locale_property, set_locale,
           call_with_depth_limit, call_with_inference_limit, catch_with_backtrace, sig_atomic,
           notrace, deterministic, undo, prolog_current_choice, prolog_cut_to, halt, abort,
           garbage_collect, garbage_collect_atoms, garbage_collect_clauses, trim_stacks,
           abolish_all_tables, abolish_private_tables, abolish_table_subgoals,
           abolish_module_tables, current_arithmetic_function, with_mutex, mutex_create,
           mutex_destroy, mutex_lock, mutex_unlock, mutex_trylock, thread_self, thread_create,
           thread_join, thread_exit, engine_create, engine_self, engine_yield, engine_fetch,
           trie_new, trie_destroy, trie_insert, trie_update, trie_lookup, trie_delete, trie_gen,
           open, exists_file, exists_directory, access_file, size_file, time_file, same_file,
           directory_files, make_directory, delete_directory, delete_file, rename_file, read_link,
           tmp_file, tmp_file_stream, working_directory, prolog_to_os_filename
         ]).
builtins([output, hook(user:portray/1)],
         [format, print, write_term]).
builtins([output],
         [ write, writeln, writeq, write_canonical, nl, tab, put, put_char, put_code, put_byte,
           flush_output, ttyflush, current_output, set_output, fast_write
         ]).
builtins([output, locale(time)], [format_time]).
builtins([locale(collate)], [collation_key]).
builtins([input],
         [ read, read_term, get, get0, get_char, get_code, get_byte, peek_char, peek_code,
           peek_byte, skip, at_end_of_stream, current_input
         ]).
builtins([impure],
         [ close, read_string, read_clause, peek_string, fast_read, seek, set_stream,
           set_stream_position, stream_property, byte_count, character_count, line_count,
           line_position, copy_stream_data, fill_buffer, read_pending_codes, engine_next,
           engine_next_reified, engine_post, engine_destroy
         ]).
builtins([random], [set_random, random_property]).
builtins([environment], [getenv, setenv, unsetenv, shell, expand_file_name]).
builtins([mutation], [setarg, nb_setarg, nb_linkarg, b_set_dict, nb_set_dict, nb_link_dict]).
builtins([shared(flags)], [get_flag, current_flag]).
builtins([shared(flags), local], [flag, set_flag]).
builtins([shared(records)], [recorded, current_key]).
builtins([changes(records), local], [recorda, recordz]).
builtins([hook(user:exception/3)], [b_getval, nb_getval]).
builtins([impure, hook(user:file_search_path/2)], [absolute_file_name, exists_source]).
builtins([impure, hook(user:term_expansion/2), hook(user:goal_expansion/2)],
         [expand_term, expand_goal]).
builtins([ hook(user:message_hook/3), hook(prolog:message/3), hook(prolog:error_message/3),
           hook(user:portray/1), impure
         ],
         [print_message, message_to_codes, message_to_string, print_message_lines]).

libraries([],
          [ lists, apply, apply_macros, pairs, ordsets, assoc, rbtrees, heaps, ugraphs, aggregate,
            yall, dcg_basics, dcg_high_order, strings, solution_sequences, terms, occurs, error,
            swi_option, varnumbers, dicts, prolog_code, utf8, base32, base64, dif, when, clpfd,
            clpb, simplex, oset, sort, crypto_hash, md5, uri, porter_stem, snowball, isub,
            double_metaphone, unicode
          ]).
libraries([impure],
          [ time, thread, charsio, codesio, date, memory_file, files_ex, hash_stream, zlib, archive,
            pcre, crypt, crypto, uuid, socket, ssl, http_stream, prolog_stream, stream_info,
            pure_input, shlib, prolog_wrap, tabling, wfs, prolog_xref, predicate_options
          ]).
libraries([input], [read_util]).
libraries([environment], [process, unix]).
libraries([environment, locale(all), output], [prolog_mr_python]).
libraries([random], [random]).
libraries([mutation], [nb_set, nb_rbtrees, hashtable]).
libraries([shared(flags), changes(flags)], [gensym]).
libraries([output, hook(prolog_debug:debugging/3)], [prolog_debug]).

library_predicates(prolog_mr, [],
                   [ map_reduce_bound, map_reduce_findall, map_reduce_aggregate_all,
                     map_reduce_once, map_reduce_forall, map_reduce_minimum
                   ]).
library_predicates('$tabling', [], [first, last, min, max, sum]).
library_predicates(prolog_debug, [], [assertion]).
library_predicates(sort, [locale(collate)], [locale_sort]).
library_predicates(clpb, [random], [random_labeling]).
library_predicates(backcomp, [], [sumlist, concat_atom, flatten, subsumes_chk]).
library_predicates(rdf_db, [changes(rdf_db)],
                   [ rdf_assert, rdf_retractall, rdf_update, rdf_load, rdf_load_db, rdf_unload,
                     rdf_unload_graph, rdf_reset_db, rdf_set_predicate, rdf_bnode, rdf_node
                   ]).
library_predicates(rdf11, [changes(rdf_db)],
                   [rdf_assert, rdf_retractall, rdf_update, rdf_assert_list, rdf_create_bnode]).

%!  plain_caller(?Name, ?Safety) is nondet.
%
%   The pure meta-predicates that call their goals there and then, and let every exception
%   pass. Apart from those goals, each is `safe` or `risky`.

plain_caller(Name, safe) :-
    member(Name, [not, once, ignore, call, forall]).
plain_caller(Name, risky) :-
    member(Name, [findall, bagof, setof, aggregate_all, maplist, include, exclude, foldl]).

%!  safe(?Name, ?Arity) is nondet.
%!  arithmetic(?Name, ?Arity) is nondet.
%!  risky(?Name, ?Arity) is nondet.
%
%   The pure built-ins that call no other predicate, which matters under a depth bound. A safe
%   one ends, and raises no error. A risky one may do either.

safe(true, 0).
safe(otherwise, 0).
safe(fail, 0).
safe(false, 0).
safe(!, 0).
safe(=, 2).
safe(\=, 2).
safe(==, 2).
safe(\==, 2).
safe(=@=, 2).
safe(\=@=, 2).
safe(@<, 2).
safe(@>, 2).
safe(@=<, 2).
safe(@>=, 2).
safe(var, 1).
safe(nonvar, 1).
safe(atom, 1).
safe(number, 1).
safe(integer, 1).
safe(float, 1).
safe(rational, 1).
safe(string, 1).
safe(atomic, 1).
safe(compound, 1).
safe(callable, 1).
safe(is_list, 1).
safe(ground, 1).
safe(copy_term, 2).
safe(subsumes_term, 2).
safe(unify_with_occurs_check, 2).

arithmetic(is, 2).
arithmetic(<, 2).
arithmetic(>, 2).
arithmetic(=<, 2).
arithmetic(>=, 2).
arithmetic(=:=, 2).
arithmetic(=\=, 2).

risky(compare, 3).
risky(functor, 3).
risky(arg, 3).
risky(=.., 2).
risky(term_variables, 2).
risky(between, 3).
risky(succ, 2).
risky(plus, 3).
risky(length, 2).
risky(memberchk, 2).
risky(msort, 2).
risky(sort, 2).
risky(sort, 4).
risky(keysort, 2).
risky(name, 2).
risky(atom_codes, 2).
risky(atom_chars, 2).
risky(char_code, 2).
risky(atom_length, 2).
risky(atom_number, 2).
risky(number_codes, 2).
risky(number_chars, 2).
risky(atom_string, 2).
risky(atom_concat, 3).
risky(sub_atom, 5).
risky(atomic_list_concat, 2).
risky(atomic_list_concat, 3).
risky(upcase_atom, 2).
risky(downcase_atom, 2).
risky(char_type, 2).
risky(code_type, 2).
risky(string_concat, 3).
risky(string_length, 2).
risky(string_chars, 2).
risky(string_codes, 2).
risky(sub_string, 5).
risky(split_string, 4).
