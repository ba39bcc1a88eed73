// The file's nodes are a few of its own, and then the graph's. Its strings are the address of each
// of the graph's nodes, and then the names. An edge that holds nothing is "weak", which viewers
// leave out of their dominators, so their retained sizes are the `retained` of dominators.h.
#include "plugin/commands/snapshot/snapshot.h"

// Change these bytes, and older snapshots need --force.
static const char opening[] = "{\"snapshot\":{\"title\":\"isa snapshot\",\"meta\":{";

const file_kind snapshot_kind = {.name = "a snapshot from `isa snapshot`", .opening = opening};

static const char meta[] =
    "\"node_fields\":[\"type\",\"name\",\"id\",\"self_size\",\"edge_count\",\"trace_node_id\","
    "\"detachedness\"],\n"
    "\"node_types\":[[\"hidden\",\"array\",\"string\",\"object\",\"code\",\"closure\",\"regexp\","
    "\"number\",\"native\",\"synthetic\",\"concatenated string\",\"sliced string\",\"symbol\","
    "\"bigint\"],\"string\",\"number\",\"number\",\"number\",\"number\",\"number\"],\n"
    "\"edge_fields\":[\"type\",\"name_or_index\",\"to_node\"],\n"
    "\"edge_types\":[[\"context\",\"element\",\"property\",\"internal\",\"hidden\",\"shortcut\","
    "\"weak\"],\"string_or_number\",\"node\"],\n"
    "\"trace_function_info_fields\":[],\"trace_node_fields\":[],\"sample_fields\":[],"
    "\"location_fields\":[\"object_index\",\"script_id\",\"line\",\"column\"]},\n";

// Positions in the lists above.
enum { NODE_FIELDS = 7, OBJECT = 3, SYNTHETIC = 9 };
enum { ELEMENT = 1, PROPERTY = 2, INTERNAL = 3, WEAK = 6 };

// The file's own nodes. Viewers take the first for the root, and the rest are its children. Each
// block has an edge to ADDRESS, whose name is the block's address: the format has no field for it.
enum { ROOT, GC_ROOTS, LEAKED, PERHAPS_LEAKED, ADDRESS, CAVEAT, OWN_NODES };

enum { BATCH_BYTES = 1 << 18, NODES_BETWEEN_REPORTS = 1 << 16 };

typedef struct writer {
    invocation *call;
    const rm_graph *graph;
    output_file *file;
    output out;
    rm_labels labels;
    rm_map index_names; // "[3]" and so on, by index
    rm_node_list children[OWN_NODES];
} writer;

static void flush(writer *w, size_t least) {
    if (w->out.bytes.count < least)
        return;
    file_write(w->file, w->out.bytes.items, w->out.bytes.count);
    w->out.bytes.count = 0;
}

static void write_numbers(writer *w, const uint64_t *numbers, size_t count) {
    for (size_t i = 0; i < count; i++)
        json_count(&w->out, NULL, numbers[i]);
    output_append(&w->out, "\n", 1);
    flush(w, BATCH_BYTES);
}

static void write_node(writer *w, uint64_t type, uint64_t name, uint64_t id, uint64_t size,
                       uint64_t edges) {
    write_numbers(w, (uint64_t[NODE_FIELDS]){type, name, id, size, edges}, NODE_FIELDS);
}

// `to` counts the file's own nodes too.
static void write_edge(writer *w, uint64_t type, uint64_t name_or_index, uint64_t to) {
    write_numbers(w, (uint64_t[]){type, name_or_index, to * NODE_FIELDS}, 3);
}

static uint64_t string_of_number(const writer *w, uint32_t number) {
    return (uint64_t)w->graph->node_count + number;
}

static uint64_t string_of(writer *w, const char *name) {
    return string_of_number(w, rm_number_name(w->call->arena, &w->labels.names, name));
}

static uint64_t string_of_index(writer *w, uint32_t index) {
    const char *name = rm_map_get(&w->index_names, index);
    if (!name) {
        name = FORMAT(w->call, "[%" PRIu32 "]", index);
        rm_map_put(w->call->arena, &w->index_names, index, name);
    }
    return string_of(w, name);
}

static bool is_block(const writer *w, uint32_t node) {
    return rm_bytes_at(w->graph, node) > 0;
}

static uint64_t count_edges(const writer *w, uint32_t node) {
    rm_edge_span span = w->graph->spans[node];
    return span.end - span.first + is_block(w, node);
}

static uint64_t count_own_edges(const writer *w, size_t own) {
    return own == ROOT ? OWN_NODES - 1 : w->children[own].count;
}

// Nodes that no root reaches would retain only themselves in a viewer, so they get parents.
static void find_children(writer *w) {
    const rm_graph *graph = w->graph;
    w->children[GC_ROOTS] = graph->roots;
    for (size_t i = 0; i < graph->leaders.count; i++) {
        uint32_t leader = graph->leaders.items[i];
        size_t parent = rm_is_perhaps(rm_verdict_at(graph, leader)) ? PERHAPS_LEAKED : LEAKED;
        RM_PUSH(w->call->arena, w->children[parent], leader);
    }
}

static void write_header(writer *w) {
    uint64_t edges = 0;
    for (size_t own = 0; own < OWN_NODES; own++)
        edges += count_own_edges(w, own);
    for (uint32_t node = 0; node < w->graph->node_count; node++)
        edges += count_edges(w, node);
    output_append_string(&w->out, opening);
    output_append_string(&w->out, meta);
    json_count(&w->out, "node_count", (uint64_t)OWN_NODES + w->graph->node_count);
    json_count(&w->out, "edge_count", edges);
    json_count(&w->out, "trace_function_count", 0);
    json_close_object(&w->out);
}

// The file is looked at without the answer, so one node's name carries the first caveat.
static void write_nodes(writer *w) {
    invocation *call = w->call;
    const char *caveat = call->caveats.count ? call->caveats.items[0].line : "whole heap";
    const char *names[OWN_NODES] = {"",          "(GC roots)",
                                    "(Leaked)",  "(Perhaps leaked)",
                                    "(address)", FORMAT(call, "(%s)", caveat)};
    json_open_array(&w->out, "nodes");
    for (size_t own = 0; own < OWN_NODES; own++)
        write_node(w, SYNTHETIC, string_of(w, names[own]), 2 * own + 1, 0, count_own_edges(w, own));
    snapshot_ids ids = {.arena = call->arena};
    for (uint32_t node = 0; node < w->graph->node_count; node++)
        write_node(w, is_block(w, node) ? OBJECT : SYNTHETIC,
                   string_of_number(w, w->labels.of_nodes[node]),
                   take_snapshot_id(&ids, rm_address_at(w->graph, node)),
                   rm_bytes_at(w->graph, node), count_edges(w, node));
    json_close_array(&w->out);
}

static void write_link(writer *w, rm_link link) {
    rm_edge_label label = rm_label_edge(&w->labels, link);
    uint64_t to = (uint64_t)OWN_NODES + link.edge.to;
    bool holds = rm_may_hold(w->graph, link.edge);
    if (!label.is_index)
        write_edge(w, holds ? PROPERTY : WEAK, string_of_number(w, label.value), to);
    else if (holds)
        write_edge(w, ELEMENT, label.value, to);
    else
        write_edge(w, WEAK, string_of_index(w, label.value), to);
}

// After a scan that was stopped, the request stays cancelled, and what was found is still wanted.
static bool may_go_on(writer *w, uint32_t node) {
    if (w->call->was_stopped || node % NODES_BETWEEN_REPORTS)
        return true;
    return rm_report_progress(w->call->request, "writing the snapshot", node, w->graph->node_count);
}

static bool write_edges(writer *w) {
    const rm_graph *graph = w->graph;
    json_open_array(&w->out, "edges");
    for (size_t own = ROOT + 1; own < OWN_NODES; own++)
        write_edge(w, ELEMENT, own, own);
    for (size_t own = ROOT + 1; own < OWN_NODES; own++)
        for (size_t i = 0; i < w->children[own].count; i++)
            write_edge(w, ELEMENT, i + 1, (uint64_t)OWN_NODES + w->children[own].items[i]);
    for (uint32_t node = 0; node < graph->node_count; node++) {
        if (!may_go_on(w, node))
            return fail(w->call, "stopped before the snapshot was whole, so no file was written");
        if (is_block(w, node))
            write_edge(w, INTERNAL, node, ADDRESS);
        for (uint32_t e = graph->spans[node].first; e < graph->spans[node].end; e++)
            write_link(w, (rm_link){node, graph->edges.items[e]});
    }
    json_close_array(&w->out);
    return true;
}

static void write_strings(writer *w) {
    json_open_array(&w->out, "strings");
    for (uint32_t node = 0; node < w->graph->node_count; node++) {
        json_address(&w->out, NULL, rm_address_at(w->graph, node));
        flush(w, BATCH_BYTES);
    }
    for (size_t i = 0; i < w->labels.names.list.count; i++) {
        json_string(&w->out, NULL, w->labels.names.list.items[i]);
        flush(w, BATCH_BYTES);
    }
    json_close_array(&w->out);
}

bool write_snapshot(invocation *call, const rm_graph *graph, output_file *file) {
    static const char *const unused[] = {"trace_function_infos", "trace_tree", "samples",
                                         "locations"};
    writer w = {.call = call,
                .graph = graph,
                .file = file,
                .out = {.arena = call->arena},
                .labels = rm_label_nodes(call->arena, graph)};
    find_children(&w);
    write_header(&w);
    write_nodes(&w);
    if (!write_edges(&w))
        return false;
    for (size_t i = 0; i < RM_COUNT_OF(unused); i++) {
        json_open_array(&w.out, unused[i]);
        json_close_array(&w.out);
    }
    write_strings(&w);
    json_close_object(&w.out);
    output_append(&w.out, "\n", 1);
    flush(&w, 0);
    return true;
}
