"""A real Prometheus on loopback scrapes the metrics through node_exporter."""
import json
import socket
import urllib.parse
import urllib.request

from harness import aggprof, profile, release, wait_for, workload


def free_address():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return "%s:%d" % listener.getsockname()


def test_prometheus_has_the_last_windows_samples(spawn, held, pin, store, tmp_path):
    def ask(query):
        try:
            address = f"http://{server}/api/v1/query?query={urllib.parse.quote(query)}"
            with direct.open(address) as page:
                return [float(each["value"][1]) for each in json.load(page)["data"]["result"]]
        except OSError:
            return []

    split = held(workload("split"), 1)
    aggprof("start", "--pin", pin, "-p", split.pid)
    release(split)
    aggprof("stop", "--pin", pin, "--dir", store, "--metrics", tmp_path / "text/aggprof.prom")
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    exporter, server = free_address(), free_address()
    (tmp_path / "prometheus.yml").write_text(json.dumps({"scrape_configs": [
        {"job_name": "node", "scrape_interval": "1s",
         "static_configs": [{"targets": [exporter]}]}]}))
    spawn("prometheus-node-exporter", f"--web.listen-address={exporter}", "--collector.textfile",
          "--collector.disable-defaults", f"--collector.textfile.directory={tmp_path}/text")
    spawn("prometheus", f"--web.listen-address={server}", f"--storage.tsdb.path={tmp_path}/data",
          f"--config.file={tmp_path}/prometheus.yml")
    samples = wait_for(lambda: ask('aggprof_last_window_events{profile="cpu"}'), "a scrape")
    assert samples == [profile(store)["count"]] and ask("node_textfile_scrape_error") == [0]
    assert ask('aggprof_process_cpus_busy{process="split"}')[0] > 0.1
