"""GraphFrames' JVM half. It joins the running session only when it is needed, so no other job depends on Maven."""

import re
import tempfile
from pathlib import Path

from py4j.protocol import Py4JJavaError
from pyspark.sql import SparkSession

from roadgraph.errors import ConfigError

PACKAGE = "io.graphframes:graphframes-spark4_2.13:0.12.3"
CENTRAL_ONLY = """<ivysettings><settings defaultResolver="central"/>
<resolvers><ibiblio name="central" m2compatible="true"/></resolvers></ivysettings>"""


def load_graphframes(spark: SparkSession) -> None:
    loader = spark._jvm.Thread.currentThread().getContextClassLoader()
    if loader.getResource("org/graphframes/GraphFrame.class") is None:
        for jar in _resolve(spark):
            loader.addURL(spark._jvm.java.io.File(jar).toURI().toURL())
    # Known to the driver is not enough: a later application in the same JVM has new executors.
    for url in loader.getURLs():
        if "io.graphframes_" in url.getPath():
            spark.sparkContext._jsc.addJar(url.toString())


def _resolve(spark: SparkSession) -> list[str]:
    """Fetch the jars as `--packages` would, into Ivy's cache, and return their paths."""
    setting = spark.sparkContext.getConf().get
    with tempfile.TemporaryDirectory() as folder:
        default = Path(folder, "ivysettings.xml")
        default.write_text(CENTRAL_ONLY)
        ivy_settings = spark._jvm.scala.Option.apply(setting("spark.jars.ivySettings", str(default)))
        try:
            jars = spark._jvm.org.apache.spark.util.DependencyUtils.resolveMavenDependencies(
                True, None, PACKAGE, setting("spark.jars.repositories"), setting("spark.jars.ivy"), ivy_settings
            )
        except Py4JJavaError as error:
            reason = re.sub(r"://\S*@", "://", error.java_exception.getMessage().splitlines()[0])
            raise ConfigError(
                f"GraphFrames' JVM package {PACKAGE} cannot be fetched from Maven: {reason}. Name a mirror in "
                "spark.jars.repositories, or its jars in spark.jars. No other job needs it."
            ) from None
    return [jar for jar in jars.mkString("\n").splitlines() if "io.graphframes_" in jar]  # Spark has the others
