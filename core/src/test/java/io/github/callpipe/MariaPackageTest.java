package io.github.callpipe;

import static io.github.callpipe.Fixtures.column;
import static io.github.callpipe.Fixtures.failure;
import static io.github.callpipe.Fixtures.json;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.callpipe.testkit.Database;
import io.github.callpipe.testkit.Engine;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("server")
class MariaPackageTest {
    @Test
    void membersAreFoundWithTheirSignatures() {
        String price = "FUNCTION price(sku VARCHAR2, qty IN NUMBER(5)) RETURN NUMBER(10,2)";
        String pay = "PROCEDURE pay(balance IN OUT NUMBER(10,2), `on` DATE, note OUT VARCHAR2)";
        Database database = Database.fresh(
                Engine.MARIADB,
                "SET sql_mode = ORACLE",
                "CREATE PACKAGE shop AS /* FUNCTION gone; */ " + price + "; " + pay + "; PROCEDURE idle; END",
                "CREATE PACKAGE BODY shop AS " + price + " AS BEGIN RETURN LENGTH(sku) * qty * 1.25; END; " + pay
                        + " AS BEGIN balance := balance - 1; note := `on`; END; PROCEDURE idle AS BEGIN NULL; END; END");
        Callpipe callpipe = Fixtures.on(database);
        assertThat(json(TestCall.of(callpipe, database.name() + ".shop.price")
                        .arg("sku", "ab")
                        .list(column("qty", 1, 2))))
                .containsExactly("{'qty':1,'result':2.50}", "{'qty':2,'result':5.00}");
        assertThat(json(TestCall.of(callpipe, "SHOP.pay")
                        .arg("on", "2024-01-02 03:04")
                        .list(column("balance", "5.10", "1"))))
                .containsExactly(
                        "{'balance':4.10,'note':'2024-01-02 03:04:00'}",
                        "{'balance':0.00,'note':'2024-01-02 03:04:00'}");
        assertThat(TestCall.of(callpipe, "shop.idle").once()).hasSize(1);
        assertThat(failure(() -> TestCall.of(callpipe, "shop.price")
                                .arg("sku", "a")
                                .arg("qty", "1.5")
                                .once())
                        .sqlState())
                .startsWith("22");
    }
}
