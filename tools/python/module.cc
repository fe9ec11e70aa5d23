// pirlift._core: the public C++ API as it is. The package's Python files give it defaults and documentation.
#include <nanobind/nanobind.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include "pirlift/checks.h"
#include "tools/python/arrays.h"

namespace pirlift::python {
namespace {

namespace nb = nanobind;
using Names = std::vector<std::string>;
using NameMap = std::map<std::string, std::string>;
using Path = std::filesystem::path;

// Lets other threads run during `work`, and returns its value or raises its status.
template <class Work>
auto Released(const Work& work) {
  auto result = [&] {
    const nb::gil_scoped_release release;
    return work();
  }();
  if constexpr (std::is_same_v<decltype(result), absl::Status>) {
    Raise(result);
  } else {
    Raise(result.status());
    return *std::move(result);
  }
}

// A function or method of the API, called in that way.
template <class Result, class... Args>
auto Bound(Result (*function)(Args...)) {
  return [function](Args... args) { return Released([&] { return function(std::forward<Args>(args)...); }); };
}

template <class Result, class Class, class... Args>
auto Bound(Result (Class::*method)(Args...) const) {
  return [method](const Class& self, Args... args) { return Released([&] { return (self.*method)(args...); }); };
}

nb::object Decoded(std::string_view text) {
  return nb::bytes(text.data(), text.size()).attr("decode")("utf-8", "backslashreplace");
}

nb::list PortTuples(const std::vector<Port>& ports) {
  nb::list tuples;
  for (const Port& port : ports) {
    nb::list shape;
    for (Size size : port.shape) shape.append(size.number() ? nb::cast(*size.number()) : nb::cast(size.ToString()));
    tuples.append(nb::make_tuple(port.name, NameOf(port.type), nb::tuple(shape), port.lod_levels));
  }
  return tuples;
}

ElementType TypeNamed(std::string_view name) {
  for (int code = 0; code <= static_cast<int>(ElementType::kComplex128); ++code) {
    if (const auto type = static_cast<ElementType>(code); NameOf(type) == name) return type;
  }
  return ElementType::kUndefined;
}

struct Callable {
  Predictor predictor;
  std::vector<Port> inputs;
};

void BindOptions(nb::module_& m) {
  nb::enum_<WeightsPolicy>(m, "WeightsPolicy")
      .value("required", WeightsPolicy::kRequired)
      .value("if_present", WeightsPolicy::kIfPresent)
      .value("none", WeightsPolicy::kNone);
  nb::enum_<Format>(m, "Format")
      .value("pir", Format::kPir)
      .value("legacy", Format::kLegacy)
      .value("text", Format::kText)
      .value("dot", Format::kDot);
  nb::class_<ReadOptions>(m, "ReadOptions").def(nb::init<std::string, Names, WeightsPolicy>());
  nb::class_<Edits>(m, "Edits").def(nb::init<Names, Names, Names, bool, NameMap>());
  nb::class_<WriteOptions>(m, "WriteOptions").def(nb::init<std::string, bool, bool, bool>());
  nb::class_<ConvertOptions>(m, "ConvertOptions").def(nb::init<std::string, Edits, WriteOptions>());
  nb::class_<PredictorOptions>(m, "PredictorOptions")
      .def(nb::init<std::string, int, bool, int64_t, double, std::string>());
  nb::class_<VerifyOptions>(m, "VerifyOptions")
      .def("__init__", [](VerifyOptions* self, const Model& model, const std::optional<Model>& other,
                          const std::optional<nb::dict>& expected, const std::optional<nb::dict>& inputs, int sizes,
                          double rtol, double atol, const PredictorOptions& predictor) {
        VerifyOptions options{.other = other, .sizes = sizes, .rtol = rtol, .atol = atol, .predictor = predictor};
        if (expected) options.expected = ToArrays(nb::tuple(), *expected, model.outputs());
        if (inputs) options.inputs = ToArrays(nb::tuple(), *inputs, model.inputs());
        new (self) VerifyOptions(std::move(options));
      });
}

void BindModel(nb::module_& m) {
  nb::class_<Callable>(m, "Predictor")
      .def("run", [](const Callable& self, const nb::tuple& args, const nb::dict& named) {
        const std::vector<Array> inputs = ToArrays(args, named, self.inputs);
        return ToDict(Released([&] { return self.predictor.Run(inputs); }));
      });
  nb::class_<Model>(m, "Model")
      .def_static("load", Bound(&Model::Load))
      .def_static("from_bytes",
                  [](const nb::bytes& program, const nb::bytes& weights, const ReadOptions& options) {
                    ModelBytes bytes{{program.c_str(), program.size()}, {weights.c_str(), weights.size()}};
                    return Released([&] { return Model::FromBytes(std::move(bytes), options); });
                  })
      .def("inputs", [](const Model& self) { return PortTuples(self.inputs()); })
      .def("outputs", [](const Model& self) { return PortTuples(self.outputs()); })
      .def("inspect",
           [](const Model& self, bool ops, const std::string& device) {
             return Released([&] { return self.Inspect({ops, device}); }).json;
           })
      .def("to_text", [](const Model& self) { return Decoded(self.ToText()); })
      .def("edit", Bound(&Model::Edit))
      .def("save", Bound(&Model::Save))
      .def("to_bytes",
           [](const Model& self, Format format, std::string_view paddle) {
             const auto [program, weights] = Released([&] { return self.ToBytes(format, paddle); });
             return nb::make_tuple(nb::bytes(program.data(), program.size()),
                                   nb::bytes(weights.data(), weights.size()));
           })
      .def("compile", [](const Model& self, const PredictorOptions& options) {
        return Callable{Released([&] { return self.Compile(options); }), self.inputs()};
      });
  m.def("convert", Bound(&Convert));
  m.def("verify", [](const Model& model, const VerifyOptions& options) {
    const Verdict verdict = Released([&] { return Verify(model, options); });
    return nb::make_tuple(verdict.agrees, Decoded(verdict.text), verdict.json);
  });
}

// A check that returns its message, which is empty if it passed.
template <class... Args>
auto Explaining(absl::Status (*check)(Args...)) {
  return [check](Args... args) {
    return Decoded(Released([&]() -> absl::StatusOr<std::string> { return std::string{check(args...).message()}; }));
  };
}

void BindChecks(nb::module_& m) {
  using testing::LegacyModel;
  constexpr auto kSelf = nb::rv_policy::none;
  nb::class_<LegacyModel>(m, "LegacyModel")
      .def(nb::init<int64_t>())
      .def("input",
           [](LegacyModel& self, const std::string& name, std::string_view dtype, const std::vector<int64_t>& shape,
              int lod_levels) { self.Input(name, TypeNamed(dtype), shape, lod_levels); })
      .def("weight", [](LegacyModel& self, const std::string& name,
                        nb::handle value) { self.Weight(ToArray(name, value, ElementType::kBFloat16)); })
      .def("op", &LegacyModel::Op, kSelf)
      .def("output", &LegacyModel::Output, kSelf)
      .def("build", Bound(&LegacyModel::Build));
  m.def("check_translates_to", Explaining(&testing::CheckTranslatesTo));
  m.def("check_infers_shape", Explaining(&testing::CheckInfersShape));
  m.def("check_matches_text", Explaining(&testing::CheckMatchesText));
  m.def("check_computes_same_as", Explaining(&testing::CheckComputesSameAs));
}

}  // namespace
}  // namespace pirlift::python

NB_MODULE(_core, m) {
  // A daemon thread that still holds a model at exit is no fault.
  nanobind::set_leak_warnings(false);
  m.attr("version") = pirlift::Version();
  pirlift::python::BindOptions(m);
  pirlift::python::BindModel(m);
  pirlift::python::BindChecks(m);
}
