"""A night of roadgraph on YARN, for Airflow 3 with the Apache Spark provider."""

from datetime import timedelta

import pendulum
from airflow.providers.apache.spark.operators.spark_submit import SparkSubmitOperator
from airflow.sdk import DAG
from airflow.timetables.interval import CronDataIntervalTimetable

HOME, ZONE = "/opt/roadgraph", "Europe/Berlin"

with DAG(
    "roadgraph",
    schedule=CronDataIntervalTimetable("30 2 * * *", timezone=ZONE),
    start_date=pendulum.datetime(2026, 1, 1, tz=ZONE),
    catchup=False,
    max_active_runs=1,  # a second writer would be refused
):
    SparkSubmitOperator(
        task_id="night",
        conn_id="spark_yarn",
        deploy_mode="cluster",
        application=f"{HOME}/spark_jobs/nightly.py",
        archives=f"{HOME}/dist/roadgraph-env.tar.gz#environment",
        files=f"{HOME}/conf/cluster.toml",
        conf={"spark.pyspark.python": "./environment/bin/python", "spark.yarn.maxAppAttempts": "1"},
        application_args=["cluster.toml", "--date", "{{ data_interval_start.in_timezone('" + ZONE + "') | ds }}"],
        retries=1,  # a rerun resumes from the stages that finished
        retry_delay=timedelta(minutes=10),
    )
