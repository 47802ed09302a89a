/* Settings that name devices, against the devices of each node. */
#include "fixture.h"

#define HCA(list) fixture_try(t, &run, "env.ib-hca", "NCCL_IB_HCA=" list)
#define ORDER(list) fixture_try(t, &run, "env.ib-hca-order", "NCCL_IB_HCA=" list)
#define GID(index) fixture_try(t, &run, "env.gid-index", "NCCL_IB_GID_INDEX=" index)
#define MATCH(list) fixture_try(t, &run, "env.socket-no-match", "NCCL_SOCKET_IFNAME=" list)
#define LOCAL(list) fixture_try(t, &run, "env.socket-local", "NCCL_SOCKET_IFNAME=" list)
/* Of 11. */
#define MOST_PORTS "mlx5_2,mlx5_3,mlx5_4,mlx5_5,mlx5_6,mlx5_7"

static void a_list_that_misses(struct tap *t)
{
    struct run run;
    mock_cluster(&run, 2, 2);
    CHECK_STRING(t, HCA("mlx4"),
                 "warn n[1-2]: NCCL_IB_HCA=mlx4 admits none of the node's RDMA ports, "
                 "so NCCL falls back to TCP => NCCL_IB_HCA==mlx5_0,mlx5_1");
    CHECK_CONTAINS(t, HCA("=mlx5"), "admits none");
    CHECK_CONTAINS(
        t, HCA("mlx5_0,mlx_1"),
        "warn n[1-2]: NCCL_IB_HCA=mlx5_0,mlx_1 names mlx_1, which the node does not have, "
        "and leaves out mlx5_1:1");
    CHECK_CONTAINS(t, HCA("mlx5,bnxt"), "info ");
    CHECK_STRING(t, HCA("mlx5"), "pass");
    CHECK_STRING(t, HCA("^mlx5_1,bnxt"), "pass");
    CHECK_STRING(t, HCA("\"mlx5\""), "not_applicable");
    fixture_storage_port(&run, "mlx5_2", "NODE");
    LIST_EACH (struct node, node, &run.nodes) {
        node->ports.at[2].link_layer = "InfiniBand";
        node->ports.at[2].rate_gbits = 400;
    }
    CHECK_CONTAINS(t, pool_printf(&t->pool, "%s.", HCA("mlx4")), "==mlx5_0,mlx5_1.");
    run_release(&run);
}

static void a_prefix_that_catches_more(struct tap *t)
{
    struct run run;
    mock_cluster(&run, 2, 11);
    CHECK_STRING(t, HCA("mlx5_0,mlx5_1"),
                 "warn n[1-2]: NCCL_IB_HCA=mlx5_0,mlx5_1 also takes mlx5_10:1, "
                 "since its entries are prefixes => NCCL_IB_HCA==mlx5_0,mlx5_1");
    CHECK_CONTAINS(t, HCA("^mlx5_1"), "also leaves out mlx5_10:1");
    CHECK_CONTAINS(t, HCA("^mlx5_1"),
                   "==mlx5_0,mlx5_2,mlx5_3,mlx5_4,mlx5_5,mlx5_6,mlx5_7,mlx5_8,mlx5_9,mlx5_10");
    CHECK_STRING(t, HCA("=mlx5_1," MOST_PORTS), "pass");
    CHECK_STRING(t, HCA("mlx5_1,mlx5_10," MOST_PORTS), "pass");
    run_release(&run);

    mock_cluster(&run, 2, 2);
    fixture_storage_port(&run, "mlx5_10", "NODE");
    CHECK_CONTAINS(t, HCA("mlx5_0,mlx5_1"), "info n[1-2]: NCCL_IB_HCA=mlx5_0,mlx5_1 also takes");
    run_release(&run);
}

static void a_list_that_leaves_most_rails_idle(struct tap *t)
{
    struct run run;
    mock_cluster(&run, 2, 4);
    CHECK_STRING(t, HCA("mlx5_0"),
                 "warn n[1-2]: NCCL_IB_HCA=mlx5_0 leaves 3 of 4 GPUs without the port beside them "
                 "=> NCCL_IB_HCA==mlx5_0,mlx5_1,mlx5_2,mlx5_3");
    CHECK_CONTAINS(t, HCA("^mlx5_0,mlx5_3"), "leaves 2 of 4 GPUs");
    CHECK_STRING(t, HCA("^mlx5_3"), "pass");
    LIST_EACH (struct node, node, &run.nodes)
        node->gpus.at[2].allocated = node->gpus.at[3].allocated = false;
    CHECK_STRING(t, HCA("mlx5_0,mlx5_1"), "pass");
    LIST_EACH (struct node, node, &run.nodes) {
        node->gpus.at[2].allocated = node->gpus.at[3].allocated = true;
        node->ports.at[2].state = node->ports.at[3].state = PORT_DOWN;
    }
    CHECK_STRING(t, HCA("mlx5_0,mlx5_1"), "pass");
    run_release(&run);
}

static void a_storage_port_in_the_list(struct tap *t)
{
    struct run run;
    mock_cluster(&run, 2, 2);
    fixture_storage_port(&run, "mlx5_2", "PHB");
    CHECK_STRING(t, HCA("mlx5_0,mlx5_2"),
                 "warn n[1-2]: NCCL_IB_HCA=mlx5_0,mlx5_2 includes mlx5_2:1 (Ethernet at 100 Gb/s), "
                 "while the fabric is InfiniBand at 400 Gb/s => NCCL_IB_HCA==mlx5_0");
    CHECK_CONTAINS(t, HCA("mlx5_0,mlx5_1,mlx5_2"), "info ");
    run_release(&run);
}

static void no_alarm_for_management_nics_and_uncabled_or_slow_ports(struct tap *t)
{
    struct run run;
    mock_cluster(&run, 3, 11);
    fixture_storage_port(&run, "mlx5_11", "NODE");
    mock_node(&run, 2)->ports.at[3].rate_gbits = 100;
    CHECK_STRING(t, HCA("mlx5"), "pass");
    CHECK_STRING(t, ORDER("mlx5"), "pass");
    LIST_EACH (struct node, node, &run.nodes)
        node->ports.at[10].state = node->ports.at[11].state = PORT_DOWN;
    CHECK_STRING(t, HCA("mlx5_0,mlx5_1," MOST_PORTS), "pass");
    run_release(&run);
}

static void no_alarm_for_efa(struct tap *t)
{
    struct run run;
    mock_cluster(&run, 2, 2);
    LIST_EACH (struct node, node, &run.nodes)
        LIST_EACH (struct port, port, &node->ports)
            port->link_layer = "";
    CHECK_STRING(t, HCA("none"), "not_applicable");
    fixture_set(&run, "NCCL_IB_DISABLE=1\nNCCL_IB_GID_INDEX=3");
    CHECK_STRING(t, fixture_alarms(t, &run), "");
    run_release(&run);
}

static void a_live_port_on_another_subnet_in_the_list(struct tap *t)
{
    struct run run;
    mock_cluster(&run, 3, 2);
    fixture_roce(&run);
    LIST_EACH (struct node, node, &run.nodes)
        LIST_EACH (struct port, port, &node->ports)
            port->health.gateway_routes = 0;
    fixture_address(&run, mock_node(&run, 2), "rail0", INTERFACE_PHYSICAL, "192.168.7.1/24");
    mock_node(&run, 2)->ports.at[0].gids.at[3].gid = "::ffff:192.168.7.1";
    CHECK_CONTAINS(t, fixture_try(t, &run, "rdma.subnet", "NCCL_IB_HCA=mlx5_0,mlx5_1"),
                   "warn n2: mlx5_0:1: not in the subnet");
    CHECK_STRING(t, fixture_alarms(t, &run), "");
    CHECK_STRING(t, fixture_try(t, &run, "rdma.subnet", "NCCL_IB_HCA=mlx5_1"), "pass");
    run_release(&run);
}

static void adapters_named_in_another_order(struct tap *t)
{
    struct run run;
    mock_cluster(&run, 3, 4);
    mock_node(&run, 2)->ports.at[1].device = "mlx5_2";
    mock_node(&run, 2)->ports.at[2].device = "mlx5_1";
    CHECK_CONTAINS(
        t, ORDER("mlx5_0,mlx5_1,mlx5_3"),
        "warn n2: NCCL_IB_HCA=mlx5_0,mlx5_1,mlx5_3 selects other adapters than on nodes that are "
        "built alike => the adapters that it selects on n1: mlx5_0:1 (InfiniBand, ");
    CHECK_STRING(t, ORDER("mlx5"), "pass");
    run_release(&run);
}

static void a_wrong_gid_index(struct tap *t)
{
    struct run run;
    mock_cluster(&run, 2, 2);
    CHECK_STRING(t, GID("3"), "not_applicable");
    fixture_roce(&run);
    CHECK_STRING(t, GID("3"), "pass");
    CHECK_STRING(t, GID("-1"), "not_applicable");
    CHECK_STRING(t, GID("0"),
                 "warn n[1-2]: NCCL_IB_GID_INDEX=0 is RoCE v1, which no router passes, on "
                 "mlx5_0:1,mlx5_1:1 => unset, so that NCCL chooses, or NCCL_IB_GID_INDEX=3");
    CHECK_CONTAINS(t, GID("1"), "is a link-local address");
    mock_node(&run, 2)->ports.at[1].gids.at[3].index = 5;
    CHECK_STRING(t, GID("3"),
                 "fail n2: NCCL_IB_GID_INDEX=3 is an empty slot on mlx5_1:1 => unset, so "
                 "that NCCL chooses for each port");
    fixture_version(&run, "2.20.5");
    CHECK_CONTAINS(t, GID("3"), "=> NCCL 2.21.5 or later");
    mock_node(&run, 2)->ports.at[1].gids.count = 2;
    CHECK_CONTAINS(t, GID("3"), "not_checked: no index would do: see rdma.gid");
    mock_node(&run, 2)->ports.at[1].gids.count = 0;
    CHECK_STRING(t, GID("3"), "not_checked: a port's GIDs could not be read");
    run_release(&run);
}

static void traffic_classes_that_differ(struct tap *t)
{
    struct run run;
    mock_cluster(&run, 3, 1);
    fixture_roce(&run);
    CHECK_STRING(t, fixture_try(t, &run, "env.qos", "NCCL_IB_TC=106"), "pass");
    struct node *other = mock_node(&run, 3);
    other->settings.at[0].value = "41";
    CHECK_CONTAINS(t, mock_answer(t, &run, "env.qos"), "not_checked: nodes of one class disagree");
    other->gpus.at[0].model = "NVIDIA H200";
    CHECK_STRING(t, mock_answer(t, &run, "env.qos"),
                 "warn n3: NCCL_IB_TC: in effect 41, but 106 on 2 nodes with other GPUs");
    other->ports.at[0].link_layer = "InfiniBand";
    CHECK_STRING(t, mock_answer(t, &run, "env.qos"), "pass");
    run_release(&run);
}

static void add_local_interfaces(struct run *run)
{
    LIST_EACH (struct node, node, &run->nodes) {
        fixture_address(run, node, "lo", INTERFACE_LOOPBACK, "127.0.0.1/8");
        fixture_address(run, node, "docker0", INTERFACE_BRIDGE, "172.17.0.1/16");
        fixture_address(run, node, "br0", INTERFACE_BRIDGE, "10.5.0.1/16");
        fixture_address(run, node, "eno2", INTERFACE_PHYSICAL, "");
    }
}

static void an_interface_that_is_not_there(struct tap *t)
{
    struct run run;
    mock_cluster(&run, 2, 1);
    add_local_interfaces(&run);
    CHECK_STRING(t, MATCH("ens5"),
                 "fail n[1-2]: NCCL_SOCKET_IFNAME=ens5 matches no interface that is up, "
                 "so NCCL cannot start => NCCL_SOCKET_IFNAME==eth0");
    CHECK_CONTAINS(t, MATCH("eno2"),
                   "warn n[1-2]: NCCL_SOCKET_IFNAME=eno2 matches only interfaces without");
    CHECK_STRING(t, MATCH("eth,ens"), "pass");
    node_add_unread(&run.pool, mock_node(&run, 1), "interfaces", "refused");
    CHECK_CONTAINS(t, MATCH("eth"), "not_checked: ");
    run_release(&run);
}

static void an_exclusion_that_lets_loopback_in(struct tap *t)
{
    struct run run;
    mock_cluster(&run, 2, 1);
    add_local_interfaces(&run);
    CHECK_STRING(t, LOCAL("^docker0,br0"),
                 "warn n[1-2]: NCCL_SOCKET_IFNAME=^docker0,br0 lets in lo, which "
                 "other nodes cannot reach => NCCL_SOCKET_IFNAME==eth0");
    CHECK_CONTAINS(t, LOCAL("^lo,br0"), "warn n[1-2]: NCCL_SOCKET_IFNAME=^lo,br0 lets in docker0");
    CHECK_CONTAINS(t, LOCAL("lo"), "warn ");
    CHECK_CONTAINS(t, LOCAL("^lo,docker"),
                   "info n[1-2]: NCCL_SOCKET_IFNAME=^lo,docker lets in br0");
    CHECK_STRING(t, LOCAL("eth0"), "pass");
    run_release(&run);
}

static void no_alarm_for_a_host_bridge_or_loopback_on_one_node(struct tap *t)
{
    struct run run;
    mock_cluster(&run, 1, 1);
    add_local_interfaces(&run);
    CHECK_STRING(t, LOCAL("lo"), "pass");
    CHECK_STRING(t, LOCAL("br"), "pass");
    CHECK_STRING(t, LOCAL("br0,eth0"), "pass");
    CHECK_CONTAINS(t, LOCAL("^docker0"), "info ");
    run_release(&run);
}

static void networks_that_were_not_surveyed(struct tap *t)
{
    struct run run;
    mock_cluster(&run, 2, 1);
    CHECK_STRING(t, mock_answer(t, &run, "env.socket-ifname"), "not_applicable");
    fixture_roce(&run);
    CHECK_STRING(t, mock_answer(t, &run, "env.socket-ifname"),
                 "not_checked: the pairs stage did not run");
    run_release(&run);
}

int main(void)
{
    static const struct tap_test tests[] = {
        TEST(a_list_that_misses),
        TEST(a_prefix_that_catches_more),
        TEST(a_list_that_leaves_most_rails_idle),
        TEST(a_storage_port_in_the_list),
        TEST(no_alarm_for_management_nics_and_uncabled_or_slow_ports),
        TEST(no_alarm_for_efa),
        TEST(a_live_port_on_another_subnet_in_the_list),
        TEST(adapters_named_in_another_order),
        TEST(a_wrong_gid_index),
        TEST(traffic_classes_that_differ),
        TEST(an_interface_that_is_not_there),
        TEST(an_exclusion_that_lets_loopback_in),
        TEST(no_alarm_for_a_host_bridge_or_loopback_on_one_node),
        TEST(networks_that_were_not_surveyed),
    };
    return tap_run(tests, COUNT_OF(tests));
}
