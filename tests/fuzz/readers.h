// Each file reader as a function of bytes. It throws if the reader breaks a promise of its header.
#ifndef TERN_TESTS_FUZZ_READERS_H
#define TERN_TESTS_FUZZ_READERS_H

#include <md5.h>

#include <cmath>
#include <cstring>
#include <stdexcept>
#include <string>

#include <tern/checkpoint.h>
#include <tern/gpu_utils.h>
#include <tern/map.h>
#include <tern/mdrun.h>
#include <tern/prepare.h>
#include <tern/trajectory.h>

#include "mdrun/outputs.h"

class Readers
{
public:
    Readers()
    {
        tern_context_options options = TERN_CONTEXT_OPTIONS_INIT;
        options.thread_count = 1;
        demand(tern_context_create(&options, &ctx) == TERN_OK, "there is no context");
    }
    Readers(const Readers &) = delete;
    Readers &operator=(const Readers &) = delete;
    ~Readers()
    {
        tern_tpr_destroy(small);
        tern_context_destroy(ctx);
    }

    // `kind` is the extension. Returns whether the file was accepted.
    bool read(const std::string &kind, std::string bytes)
    {
        if (kind == "cpt")
            reseal(bytes);
        const bool is_xml = kind == "system" || kind == "state" || kind == "integrator";
        const std::string path = folder / ("input." + (is_xml ? "xml" : kind));
        std::filesystem::remove(path);
        std::ofstream(path, std::ios::binary) << bytes;
        if (is_xml || kind == "top" || kind == "mdp" || kind == "pdb" || kind == "g96")
            return prepared(kind, path);
        if (kind == "gro" || kind == "ndx")
            prepared(kind, path);
        const tern_status status = kind == "tpr"   ? run_input(path)
                                   : kind == "cpt" ? checkpoint(path)
                                   : kind == "dat"
                                       ? tern_plumed_check(ctx, small_input(), path.c_str())
                                   : kind == "ndx"   ? index(path)
                                   : kind == "hills" ? hills(path)
                                   : kind == "mrc"   ? map(path)
                                   : kind == "edr"   ? energies(path)
                                                     : trajectory(path);
        if (kind == "dat" && status == TERN_ERR_IO && !contains(tern_context_message(ctx), path))
            return false; // it names an index file that is not there
        demand(status == TERN_OK || status == TERN_ERR_FORMAT || status == TERN_ERR_UNSUPPORTED,
               tern_context_message(ctx));
        demand(status == TERN_OK || contains(tern_context_message(ctx), path),
               "the message does not name the file");
        return status == TERN_OK;
    }

    static constexpr tern_energy_label columns[] = {{"Potential", "kJ/mol"}, {"Pressure", "bar"}};

    std::string message() const
    {
        return tern_context_message(ctx);
    }

private:
    static void demand(bool condition, const char *otherwise)
    {
        if (!condition)
            throw std::runtime_error(otherwise);
    }

    // Without this, nearly every change would end at the checksum.
    static void reseal(std::string &bytes)
    {
        const std::string magic = "TernStat";
        const size_t seal = magic.size() + MD5_DIGEST_LENGTH;
        if (bytes.size() < seal || bytes.compare(bytes.size() - seal, magic.size(), magic) != 0)
            return;
        auto *start = reinterpret_cast<uint8_t *>(bytes.data());
        MD5_CTX state;
        MD5Init(&state);
        MD5Update(&state, start, bytes.size() - MD5_DIGEST_LENGTH);
        MD5Final(start + bytes.size() - MD5_DIGEST_LENGTH, &state);
    }

    // Reads both ends of an array, so that a sanitizer sees one that is too short.
    template <typename T>
    static void touch(const T *values, size_t count)
    {
        const auto *bytes = reinterpret_cast<const volatile char *>(values);
        if (values && count > 0)
            (void)(bytes[0] + bytes[count * sizeof(T) - 1]);
    }

    static void demand_below(const int32_t *indices, size_t count, size_t limit)
    {
        for (size_t i = 0; i < count; i++)
            demand(indices[i] >= 0 && size_t(indices[i]) < limit, "an index is out of range");
    }

    static void demand_finite(const tern_vec3 *v, size_t count)
    {
        for (size_t i = 0; v && i < count; i++)
            demand(std::isfinite(v[i].x) && std::isfinite(v[i].y) && std::isfinite(v[i].z),
                   "a vector is not finite");
    }

    static void inspect(const tern_system &s)
    {
        const size_t n = s.atom_count, types = size_t(s.pairs.type_count);
        touch(s.masses, n), touch(s.charges, n), touch(s.labels, n), touch(s.frozen, n);
        touch(s.pairs.c6, types * types), touch(s.pairs.c12, types * types);
        demand_below(s.pairs.types, n, types);
        demand_below(s.pairs.exclusions, 2 * s.pairs.exclusion_count, n);
        for (size_t k = 0; k < s.bonded_count; k++) {
            const tern_bonded_list &list = s.bonded[k];
            const tern_term_info *info = tern_term_describe(list.term);
            demand_below(list.atoms, list.count * size_t(info->atom_count), n);
            touch(list.parameters, list.count * size_t(info->parameter_count));
        }
        for (size_t k = 0; k < s.constraint_count; k++)
            demand_below(s.constraints[k].atoms, 2, n);
        for (size_t k = 0; k < s.water_count; k++)
            demand_below(s.waters[k].atoms, 3, n);
        for (size_t k = 0; k < s.vsite_count; k++)
            demand_below(s.vsites[k].atoms, 2, n);
        for (const tern_groups &g : {s.temperature_groups, s.momentum_groups, s.energy_groups})
            touch(g.of_atom, n), touch(g.names, size_t(g.count));
    }

    static void inspect(const tern_run_input &input)
    {
        inspect(input.system);
        if (const tern_alchemy *a = input.parameters.alchemy)
            inspect(*a->b), touch(a->states, size_t(a->state_count) * TERN_LAMBDA_KINDS);
        demand_finite(input.x, input.system.atom_count);
        demand_finite(input.v, input.system.atom_count);
        touch(input.parameters.baths, size_t(input.system.temperature_groups.count));
    }

    tern_status run_input(const std::string &path)
    {
        tern_tpr *tpr = nullptr;
        const tern_status status = tern_tpr_read(ctx, path.c_str(), &tpr);
        if (tpr)
            inspect(*tern_tpr_input(tpr));
        tern_tpr_destroy(tpr);
        return status;
    }

    tern_status checkpoint(const std::string &path)
    {
        tern_cpt *cpt = nullptr;
        const tern_status status = tern_cpt_read(ctx, path.c_str(), &cpt);
        if (cpt) {
            const tern_checkpoint &c = *tern_cpt_contents(cpt);
            const size_t groups = size_t(c.group_count), links = groups * size_t(c.chain_length);
            touch(c.x, c.atom_count), touch(c.v, c.atom_count), touch(c.files, c.file_count);
            touch(c.chain_positions, links), touch(c.chain_velocities, links);
            touch(c.thermostat_integrals, groups);
            touch(c.half_step_kinetic, groups * TERN_COMPONENTS);
            touch(c.energies.sums, c.energies.column_count);
            touch(c.energies.squares, c.energies.column_count);
            touch(c.energies.run_sums, c.energies.column_count);
            for (size_t k = 0; k < c.array_count; k++) {
                demand(tern_cpt_find(cpt, c.arrays[k].name), "an array cannot be found");
                touch(static_cast<const int32_t *>(c.arrays[k].values), c.arrays[k].count);
            }
        }
        tern_cpt_destroy(cpt);
        return status;
    }

    tern_status map(const std::string &path)
    {
        tern_mrc *mrc = nullptr;
        const tern_status status = tern_mrc_read(ctx, path.c_str(), &mrc);
        if (mrc) {
            const tern_map &m = *tern_mrc_map(mrc);
            touch(m.values, size_t(m.size[0]) * size_t(m.size[1]) * size_t(m.size[2]));
            for (int k = 0; k < 3; k++)
                demand(m.size[k] > 0 && m.sampling[k] > 0 && std::isfinite(m.origin[k]),
                       "the map has no geometry");
        }
        tern_mrc_destroy(mrc);
        return status;
    }

    tern_status energies(const std::string &path)
    {
        return tern_edr_verify(ctx, path.c_str(), std::size(columns), columns);
    }

    tern_status trajectory(const std::string &path)
    {
        tern_trajectory *file = nullptr;
        const tern_frame *frame = nullptr;
        tern_status status = tern_trajectory_open(ctx, path.c_str(), &file);
        while (status == TERN_OK && (status = tern_trajectory_next(file, &frame)) == TERN_OK &&
               frame) {
            demand(frame->x && std::isfinite(frame->time), "a frame has no positions or time");
            demand_finite(frame->x, frame->atom_count);
            demand_finite(frame->v, frame->atom_count);
        }
        tern_trajectory_close(file);
        return status;
    }

    const tern_run_input *small_input()
    {
        demand(small || tern_tpr_read(ctx, "tests/fileio/data/plain.tpr", &small) == TERN_OK,
               "there is no run input");
        return tern_tpr_input(small);
    }

    tern_status index(const std::string &path)
    {
        const std::string script = path + ".dat";
        std::ofstream(script) << "g: GROUP NDX_GROUP=Water NDX_FILE=" << path << "\nCOM ATOMS=g\n";
        return tern_plumed_check(ctx, small_input(), script.c_str());
    }

    // Hills that are too high end the run, once they have been read.
    tern_status hills(const std::string &path)
    {
        const std::string script = path + ".dat";
        std::ofstream(script)
            << "RESTART\nd: DISTANCE ATOMS=1,2\nt: TORSION ATOMS=1-4\nMETAD ARG=d,t "
            << "SIGMA=1,1 HEIGHT=1 PACE=1 GRID_MIN=0,-pi GRID_MAX=3,pi FILE=" << path;
        tern_run_input input = *small_input();
        input.parameters.pair_model.coulomb = TERN_COULOMB_REACTION_FIELD;
        input.parameters.drift_tolerance = 0, input.parameters.list_radius = 1.3;
        tern_mdrun_options options = TERN_MDRUN_OPTIONS_INIT;
        options.plumed = script.c_str(), options.step_count = 0;
        const tern_status status = tern_mdrun(ctx, &input, &options);
        return status == TERN_ERR_UNSTABLE ? TERN_OK : status;
    }

    // The file takes its place among sound ones, which may then be what the message names.
    bool prepared(const std::string &kind, const std::string &path)
    {
        const auto choose = [&](const char *own, const char *sound) {
            return kind == own ? path.c_str() : sound;
        };
        tern_sources s = TERN_SOURCES_INIT;
        if (kind == "system" || kind == "state" || kind == "integrator") {
            s.system = choose("system", "tests/openmm/data/system.xml");
            s.structure = choose("state", "tests/openmm/data/state.xml");
            s.integrator = choose("integrator", "tests/openmm/data/integrator.xml");
        } else if (kind == "top" && contains(contents(path), "Mutant")) {
            s.topology = path.c_str();
            s.settings = "tests/prepare/data/mutant.mdp";
            s.structure = s.restraints = "examples/hydration/conf.gro";
        } else if (kind == "top") {
            s.topology = path.c_str();
            s.structure = contains(contents(path), "Thing") ? "tests/prepare/data/types.gro"
                                                            : "tests/fileio/data/conf.gro";
            s.restraints = s.structure;
        } else {
            s.topology = "tests/fileio/data/topol.top";
            s.settings = choose("mdp", "tests/fileio/data/base.mdp");
            s.index = choose("ndx", "tests/fileio/data/index.ndx");
            s.structure = s.restraints =
                kind == "mdp" || kind == "ndx" ? "tests/fileio/data/conf.gro" : path.c_str();
        }
        tern_prepared *made = nullptr;
        const tern_status status = tern_prepare(ctx, &s, &made);
        const std::string message = tern_context_message(ctx);
        demand(status == TERN_OK || status == TERN_ERR_FORMAT || status == TERN_ERR_UNSUPPORTED ||
                   (status == TERN_ERR_IO && kind == "top"),
               message.c_str());
        demand(status == TERN_OK || contains(message, path) || contains(message, "tests/"),
               "the message names no file");
        if (made)
            inspect(*tern_prepared_input(made));
        tern_prepared_destroy(made);
        return status == TERN_OK;
    }

    tern_context *ctx = nullptr;
    tern_tpr *small = nullptr;
    Folder folder;
};

// Sound files of a kind: the fixtures, or one made here.
inline std::vector<std::string> sound_files(const std::string &kind)
{
    std::map<std::string, std::string> by_name;
    for (const char *place : {"tests/fileio/data", "tests/prepare/data", "tests/openmm/data"})
        for (const auto &entry : std::filesystem::recursive_directory_iterator(place))
            if (entry.path().extension() == "." + kind || entry.path().filename() == kind + ".xml")
                by_name[entry.path()] = contents(entry.path());
    std::vector<std::string> files;
    files.reserve(by_name.size() + 1);
    for (const auto &named : by_name)
        files.push_back(named.second);
    if (kind != "edr")
        return files;
    const Folder folder;
    const tern_context_options options = TERN_CONTEXT_OPTIONS_INIT;
    const tern_energy_value values[std::size(Readers::columns)] = {};
    const tern_energy_frame frame = {0, 0.0, 0.002, 1, 1, std::size(values), values};
    tern_context *ctx = nullptr;
    tern_output *file = nullptr;
    if (tern_context_create(&options, &ctx) == TERN_OK &&
        tern_output_open(ctx, (folder / "a.edr").c_str(), &file) == TERN_OK &&
        tern_write_edr_header(file, std::size(values), Readers::columns) == TERN_OK &&
        tern_write_edr_frame(file, &frame) == TERN_OK)
        files.push_back(contents(folder / "a.edr"));
    (void)tern_output_close(file);
    tern_context_destroy(ctx);
    return files;
}

#endif
