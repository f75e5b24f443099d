package io.github.callpipe.e2e;

import io.github.callpipe.internal.value.JsonText;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/** Asks for runs as the workbench's page does, without a browser. */
record PageClient(Served served) {
    /** A run that stands still. */
    record Paused(PageClient client, Map<?, ?> view) {
        String message() {
            return String.valueOf(view.get("message"));
        }

        List<String> offers() {
            return ((List<?>) view.get("offers"))
                    .stream()
                            .map(offer -> String.valueOf(((Map<?, ?>) offer).get("kind")))
                            .toList();
        }

        Paused choose(String offer) throws InterruptedException {
            String id = String.valueOf(view.get("id"));
            client.served
                    .post(
                            "/workbench/runs/" + id + "/resume",
                            "{'turn': " + view.get("turn") + ", 'offer': '" + offer + "'}")
                    .is(200);
            return client.await(id);
        }

        /** The unfinished run that this one asks about. */
        Paused other() throws InterruptedException {
            return client.await(String.valueOf(view.get("other_run")));
        }

        String results() {
            return client.served
                    .get("/workbench/runs/" + view.get("id") + "/results.csv")
                    .body();
        }
    }

    private static Map<?, ?> json(Served.Reply reply) {
        return (Map<?, ?>) JsonText.parse(reply.is(200).body());
    }

    /** @return the member that names it in a request */
    String upload(String csv) {
        return "'file': '"
                + json(served.post("/workbench/files?name=in.csv", csv)).get("id") + "'";
    }

    /** @param members of the request, with ' for " */
    Paused run(String members) throws InterruptedException {
        String id = UUID.randomUUID().toString();
        served.post("/workbench/runs/" + id, "{" + members + "}").is(200);
        return await(id);
    }

    Paused await(String id) throws InterruptedException {
        Shell.await(
                "the run stands still",
                () -> json(served.get("/workbench/runs/" + id)).containsKey("message"));
        return new Paused(this, json(served.get("/workbench/runs/" + id)));
    }
}
