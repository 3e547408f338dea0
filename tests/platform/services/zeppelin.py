"""Zeppelin's own `%pyspark` and `%python` interpreters, without its server and its web page.

The Scala half of `%spark` is replaced by a class that only makes the Spark session.
"""

import json
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from tests.platform.services.iceberg import EXTENSIONS, catalog_settings, runtime_jar
from tests.platform.services.jars import jars, maven, spark_jars
from tests.platform.services.process import HOST, java, serving

_JARS = {"zeppelin-python": "0.12.0", "zeppelin-interpreter": "0.11.1", "spark-interpreter": "0.10.1"}
_NOTE = """
import java.nio.file.*;
import java.util.*;
import com.google.gson.Gson;
import org.apache.spark.sql.SparkSession;
import org.apache.zeppelin.interpreter.*;
import org.apache.zeppelin.python.*;
import org.apache.zeppelin.spark.*;

public class Note {
  public static class Spark extends SparkInterpreter {
    SparkSession session;
    ZeppelinContext z = new PythonZeppelinContext(new InterpreterHookRegistry(), 5);
    Spark(Properties settings) { super(settings); }
    public void open() { session = SparkSession.builder().getOrCreate(); }
    public String getClassName() { return SparkInterpreter.class.getName(); }
    public org.apache.spark.SparkContext getSparkContext() { return session.sparkContext(); }
    public Object getSparkSession() { return session; }
    public SparkVersion getSparkVersion() { return new SparkVersion(); }
    public ZeppelinContext getZeppelinContext() { return z; }
  }

  public static class PySpark extends PySparkInterpreter {
    PySpark(Properties settings) { super(settings); }
    protected IPythonInterpreter getIPythonInterpreter() { return null; }
    protected void bootstrapInterpreter(String script) throws java.io.IOException {
      super.bootstrapInterpreter("wrapped.py");
      super.bootstrapInterpreter(script);
    }
  }

  public static class Python extends PythonInterpreter {
    Python(Properties settings) { super(settings); }
    protected IPythonInterpreter getIPythonInterpreter() { return null; }
  }

  static InterpreterContext context() {
    InterpreterContext context = InterpreterContext.builder().setNoteId("note").setParagraphId("paragraph")
        .setInterpreterOut(new InterpreterOutput()).setLocalProperties(new HashMap<>()).build();
    InterpreterContext.set(context);
    return context;
  }

  public static void main(String[] arguments) throws Exception {
    Properties settings = new Properties();
    settings.put("zeppelin.python", System.getenv("PYSPARK_PYTHON"));
    settings.put("zeppelin.python.gatewayserver_address", System.getenv("ZEPPELIN_LOCAL_IP"));
    settings.put("zeppelin.python.maxResult", "5");
    settings.put("zeppelin.python.useIPython", "false");
    settings.put("zeppelin.pyspark.useIPython", "false");
    Map<String, Interpreter> interpreters = Map.of(
        "spark", new Spark(settings), "pyspark", new PySpark(settings), "python", new Python(settings));
    InterpreterGroup group = new InterpreterGroup("group");
    group.setInterpreterHookRegistry(new InterpreterHookRegistry());
    for (String name : List.of("spark", "pyspark", "python")) {
      context();
      group.addInterpreterToSession(interpreters.get(name), "session");
      interpreters.get(name).setInterpreterGroup(group);
      interpreters.get(name).open();
    }
    List<Object> outputs = new ArrayList<>();
    for (String[] paragraph : new Gson().fromJson(Files.readString(Path.of("note.json")), String[][].class)) {
      InterpreterContext context = context();
      Interpreter interpreter = interpreters.get(paragraph[0]);
      // The server adds this line to every paragraph.
      String hook = interpreter.getHook("post_exec_dev");
      InterpreterResult result = interpreter.interpret(paragraph[1] + "\\n" + hook, context);
      context.out.flush();
      List<InterpreterResultMessage> messages = new ArrayList<>(context.out.toInterpreterResultMessage());
      messages.addAll(result.message());
      outputs.add(Map.of("code", result.code(), "messages", messages));
    }
    Files.writeString(Path.of("outputs.json"), new Gson().toJson(outputs));
    System.out.println("The note has run");
    Thread.sleep(60_000);
  }
}
"""
# Zeppelin's own class looks for a free port by binding to every address.
_PORTS = """
package org.apache.zeppelin.interpreter.remote;
import java.net.*;
public class RemoteInterpreterUtils {
  public static int findRandomAvailablePortOnAllLocalInterfaces() throws java.io.IOException {
    try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      return socket.getLocalPort();
    }
  }
}
"""
# These live in further jars, and play no part in what is tested.
_SMALL = {
    "JsonSerializable.java": "package org.apache.zeppelin.common; public interface JsonSerializable {}",
    "JupyterKernelInterpreter.java": """
package org.apache.zeppelin.jupyter;
public abstract class JupyterKernelInterpreter extends org.apache.zeppelin.interpreter.AbstractInterpreter {
  public JupyterKernelInterpreter() { super(null); }
}
""",
    "SparkVersion.java": """
package org.apache.zeppelin.spark;
public class SparkVersion {
  public static SparkVersion SPARK_2_2_0;
  public int getMajorVersion() { return 3; }
  public boolean isSecretSocketSupported() { return true; }
  public boolean olderThan(SparkVersion other) { return false; }
}
""",
}
# The start-up script of 0.10.1 reads an attribute that PySpark 3.3 dropped.
_WRAPPED = "import pyspark.sql\npyspark.sql.SparkSession._wrapped = None\n"


def _classpath() -> list[Path]:
    """Zeppelin's jars are fetched by themselves, which needs none of their parent POMs."""
    found = jars("org.apache.commons:commons-exec:1.3")
    for name, version in _JARS.items():
        found.append(found[0].parents[3] / "zeppelin" / name / version / f"{name}-{version}.jar")
        if not found[-1].exists():
            goal = "org.apache.maven.plugins:maven-dependency-plugin:2.8:get"
            maven(goal, "-Dtransitive=false", f"-Dartifact=org.apache.zeppelin:{name}:{version}")
    return found


def run_note(folder: Path, paragraphs: Sequence[tuple[str, str]]) -> list[dict]:
    """For each interpreter's name and code: its `code`, and `messages` that have a `type` and `data`."""
    sources = {"Note.java": _NOTE, "RemoteInterpreterUtils.java": _PORTS, **_SMALL}
    for name, text in {**sources, "wrapped.py": _WRAPPED, "note.json": json.dumps(paragraphs)}.items():
        (folder / name).write_text(text)
    classpath = [folder, *_classpath(), spark_jars() / "*"]
    compiler = [
        "javac",
        "-J-XX:TieredStopAtLevel=1",
        "-proc:none",
        "-sourcepath",
        "none",
        "-cp",
        ":".join(map(str, classpath)),
    ]
    subprocess.run([*compiler, "-d", ".", *sources], cwd=folder, check=True)
    spark = {"master": "local[2]", "ui.enabled": "false", "driver.host": HOST, "sql.shuffle.partitions": 2}
    spark |= {"sql.extensions": EXTENSIONS}
    lake = catalog_settings("lake", type="hadoop", warehouse=folder / "lake")
    options = [
        *(f"-D{name}={value}" for name, value in lake.items()),
        *(f"-Dspark.{name}={value}" for name, value in spark.items()),
        *(
            f"--add-opens=java.base/{name}=ALL-UNNAMED"
            for name in ("java.nio", "sun.nio.ch", "java.lang.invoke")
        ),
        f"-Djava.io.tmpdir={folder}",
        "-Dfile.encoding=UTF-8",
    ]
    env = {"ZEPPELIN_LOCAL_IP": HOST, "SPARK_LOCAL_IP": HOST, "PYSPARK_PYTHON": sys.executable}
    env["SPARK_HOME"] = str(spark_jars().parent)
    with serving(
        java("Note", [*classpath, runtime_jar()], options=options), folder / "zeppelin.log", env=env
    ) as server:
        server.wait_until(lambda: "The note has run" in server.log.read_text(errors="replace"), seconds=400)
    return json.loads((folder / "outputs.json").read_text())
