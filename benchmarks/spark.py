"""PySpark as the benchmarks' rival. It is optional: `pip install '.[bench]'`, and Java."""

import importlib
import importlib.util
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

MISSING = "skipped: needs PySpark (pip install '.[bench]') and Java"


@contextmanager
def spark_context(cores: int = 2) -> Iterator[Any | None]:
    """A local SparkContext on loopback with its Python workers running, or None without PySpark."""
    has_java = "JAVA_HOME" in os.environ or shutil.which("java")
    if not (has_java and importlib.util.find_spec("pyspark")):
        yield None
        return
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
    pyspark = importlib.import_module("pyspark")
    with tempfile.TemporaryDirectory() as scratch:
        settings = {
            "spark.driver.bindAddress": "127.0.0.1",
            "spark.driver.host": "127.0.0.1",
            "spark.driver.memory": "4g",
            "spark.local.dir": scratch,
            "spark.log.level": "ERROR",
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
        }
        conf = pyspark.SparkConf().setAll(list(settings.items()))
        with pyspark.SparkContext(f"local[{cores}]", "prolog_mr benchmark", conf=conf) as context:
            context.parallelize(range(100), cores).map(lambda n: (n % 2, n)).groupByKey().count()
            yield context
