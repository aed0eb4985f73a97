"""Numba's compiler, with only those of its passes that a generated kernel needs.

A kernel has numbers, vectors and pointers, and none of them is counted or freed. It has no closures, `with` or `raise`.
"""

from typing import Any, ClassVar

from llvmlite import binding, ir
from numba.core import cgutils, codegen, compiler, lowering, typed_passes, untyped_passes
from numba.core.compiler_machinery import PassManager, register_pass


class _Typing:
    """A typing context that resolves each call once. A kernel has no keyword arguments."""

    signatures: ClassVar[dict[Any, Any]] = {}

    def __init__(self, context: Any) -> None:
        self._context = context

    def __getattr__(self, name: str) -> Any:
        return getattr(self._context, name)

    def resolve_function_type(self, function: Any, args: Any, keywords: Any) -> Any:
        key = function, *args
        if self.signatures.get(key) is None:
            self.signatures[key] = self._context.resolve_function_type(function, args, keywords)
        return self.signatures[key]


class _Lower(lowering.Lower):  # type: ignore[misc]
    def lower_binop(self, result: Any, expr: Any, operator: Any) -> Any:
        """Numba would first look for an implementation for constants, and then resolve the call again."""
        signature = self.fndesc.calltypes[expr]
        operands = zip((expr.lhs, expr.rhs), signature.args, strict=True)
        values = [self._cast_var(operand, kind) for operand, kind in operands]
        function = self.context.typing_context.resolve_value_type(operator)
        value = self.context.get_function(function, signature)(self.builder, values)
        return self.context.cast(self.builder, value, signature.return_type, result)

    def alloca_lltype(self, name: str, kind: Any, datamodel: Any = None) -> Any:
        """Numba would have LLVM parse a module to find the variable's size, for a debugger."""
        return cgutils.alloca_once(self.builder, kind)

    def create_cfunc_wrapper(self) -> None:
        """Without the code that reports an exception, so that the kernel is inlined."""
        module, kinds = self.context.create_module("wrapper"), self.fndesc.argtypes
        signature = ir.FunctionType(ir.VoidType(), [self.context.get_value_type(kind) for kind in kinds])
        wrapper = ir.Function(module, signature, self.fndesc.llvm_cfunc_wrapper_name)
        builder, kernel = ir.IRBuilder(wrapper.append_basic_block()), self.context.declare_function(module, self.fndesc)
        self.context.call_conv.call_function(builder, kernel, self.fndesc.restype, kinds, wrapper.args)
        builder.ret_void()
        self.library.add_ir_module(module)
        self.library.entry = wrapper.name

    def incref(self, kind: Any, value: Any) -> None:
        pass

    def decref(self, kind: Any, value: Any) -> None:
        pass


@register_pass(mutates_CFG=True, analysis_only=False)
class _Lowering(typed_passes.NativeLowering):  # type: ignore[misc]
    _name, lowering_class = f"{__name__}.lowering", _Lower


class _Library(codegen.JITCodeLibrary):  # type: ignore[misc]
    """LLVM optimises it once. Numba would do so three times, in order to prune the counting of references."""

    entry: str
    """The one function that is called from outside."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        for function in self._final_module.functions:
            if not function.is_declaration and function.name != self.entry:
                function.linkage = "internal"
        options = binding.create_pipeline_tuning_options(speed_level=2)
        options.slp_vectorization = False
        builder = binding.create_pass_builder(self._codegen._tm, options)
        builder.getModulePassManager().run(self._final_module, builder)


class KernelCompiler(compiler.CompilerBase):  # type: ignore[misc]
    def define_pipelines(self) -> list[Any]:
        self.state.library = _Library(self.state.targetctx.codegen(), self.state.func_id.func_qualname)
        self.state.library.enable_object_caching()
        self.state.typingctx = _Typing(self.state.typingctx)
        passes = PassManager("kernel")
        for step in (
            untyped_passes.TranslateByteCode,
            untyped_passes.FixupArgs,
            untyped_passes.IRProcessing,
            typed_passes.NopythonTypeInference,
            _Lowering,
            typed_passes.NoPythonBackend,
        ):
            passes.add_pass(step)
        passes.finalize()
        return [passes]
