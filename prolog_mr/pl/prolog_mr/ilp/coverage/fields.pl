:- module(prolog_mr_coverage_fields,
          [ make_engine/2,              % +Fields, -Engine
            engine_key/2,               % +Engine, -Key
            engine_module/2,            % +Engine, -Module
            engine_examples/2,          % +Engine, -Examples
            engine_depth/2,             % +Engine, -Depth
            engine_workers/2,           % +Engine, -Workers
            set_workers_of_engine/3     % +Workers, +Engine0, -Engine
          ]).
:- use_module(library(record), [(record)/1, op(_, _, record)]).

/** <module> The fields of a coverage engine

An engine is a ground term, so many threads and processes can use it at once.

  - key: the name of its memo, of which each process has its own.
  - module: holds the background.
  - examples: M:Name, where the fact M:Name(N, Type, Atom) says that Atom is
    example N of Type.
  - depth: goals deeper than this fail.
  - workers: `sequential`, or parallel(JobOptions) to spread costly proofs.
*/

:- record engine(key, module, examples, depth, workers = sequential).
